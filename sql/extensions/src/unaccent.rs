//! unaccent, with the oids from 8750 to 8759: takes the accents off letters, and spells out ligatures and signs.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use tuplock_base::{Error, Oid, Result};
use tuplock_types::{Datum, ExtensionDefinition, functions};
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

const DICTIONARY: Oid = Oid(8752);

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    dictionaries: &[(DICTIONARY, "unaccent")],
    functions: &[functions! {
        "unaccent"(TEXT) -> TEXT .oid(8750).stable() = |a, _| unaccent(&a[0]);
        "unaccent"(REGDICTIONARY, TEXT) -> TEXT .oid(8751).stable() = |a, _| match a[0].as_oid() {
            DICTIONARY => unaccent(&a[1]),
            _ => Err(Error::unsupported("unaccent with another dictionary")),
        };
    }],
    ..ExtensionDefinition::new("unaccent", "1.1", "text search dictionary that removes accents")
};

/// The first and last code points of the runs whose characters give way to their decomposition without its marks.
#[rustfmt::skip]
const DECOMPOSED: &[[u32; 2]] = &[
    [0xaa, 0xaa], [0xb5, 0xb5], [0xba, 0x1e1], [0x1e6, 0x1ed], [0x1f0, 0x1fb], [0x200, 0x2b0], [0x2b2, 0x2b3],
    [0x2b7, 0x2b8], [0x2e1, 0x2e3], [0x300, 0x362], [0x386, 0x386], [0x388, 0x3d2], [0x3d5, 0x3f9], [0x401, 0x401],
    [0x451, 0x451], [0x1d2c, 0x1d2c], [0x1d2e, 0x1d31], [0x1d33, 0x1d3c], [0x1d3e, 0x1d43], [0x1d47, 0x1d49],
    [0x1d4d, 0x1d50], [0x1d52, 0x1d52], [0x1d56, 0x1d58], [0x1d5b, 0x1d5b], [0x1d5d, 0x1d6a], [0x1d9c, 0x1d9c],
    [0x1da0, 0x1da0], [0x1dbb, 0x1dbb], [0x1dbf, 0x1dbf], [0x1e00, 0x1e99], [0x1ea0, 0x1fbc], [0x1fbe, 0x1fbe],
    [0x1fc2, 0x1fcc], [0x1fd0, 0x1fdb], [0x1fe0, 0x1fec], [0x1ff2, 0x1ffc], [0x2024, 0x2026], [0x203c, 0x203c],
    [0x2047, 0x2049], [0x2071, 0x2071], [0x207f, 0x207f], [0x2090, 0x2093], [0x2095, 0x209c], [0x20dd, 0x20e0],
    [0x20e2, 0x20e4], [0x2100, 0x2106], [0x2109, 0x210e], [0x2110, 0x211d], [0x2121, 0x2121], [0x2124, 0x2134],
    [0x2139, 0x213f], [0x2145, 0x2189], [0x2474, 0x24b5], [0x2a74, 0x2a76], [0x2c7c, 0x2c7d], [0x3371, 0x3377],
    [0x337a, 0x337a], [0x3380, 0x3381], [0x3383, 0x338b], [0x338e, 0x3394], [0x3399, 0x339a], [0x339c, 0x339e],
    [0x33a9, 0x33ad], [0x33b0, 0x33b1], [0x33b3, 0x33b5], [0x33b7, 0x33bb], [0x33bd, 0x33bf], [0x33c2, 0x33dd],
    [0xa7f2, 0xa7f4], [0xfb00, 0xfb06], [0xfe10, 0xfe16], [0xfe19, 0xfe19], [0xfe30, 0xfe30], [0xfe35, 0xfe38],
    [0xfe47, 0xfe48], [0xfe50, 0xfe6b], [0xff01, 0xff5e], [0x107a5, 0x107a5], [0x1d400, 0x1d6a3], [0x1d6a8, 0x1d6b8],
    [0x1d6ba, 0x1d6c0], [0x1d6c2, 0x1d6da], [0x1d6e2, 0x1d6f2], [0x1d6f4, 0x1d6fa], [0x1d6fc, 0x1d714],
    [0x1d71c, 0x1d72c], [0x1d72e, 0x1d734], [0x1d736, 0x1d74e], [0x1d756, 0x1d766], [0x1d768, 0x1d76e],
    [0x1d770, 0x1d788], [0x1d790, 0x1d7a0], [0x1d7a2, 0x1d7a8], [0x1d7aa, 0x1d7c2], [0x1f100, 0x1f129],
];

/// Each word is a character that Unicode's decomposition does not serve, and then what replaces it.
const SPELLED: &str = "\
    ¡! ©(C) «<< \u{ad}- ®(R) ±+/- »>> ¿? ÆAE ÐD ×* ØO ÞTH ßss æae ðd ÷/ øo þth ĐD đd ĦH ħh ıi ĸq ĿL ŀl ŁL łl ŉ'n \
    ŊN ŋn ŒOE œoe ŦT ŧt ƀb ƁB ƂB ƃb ƇC ƈc ƉD ƊD ƋD ƌd ƐE ƑF ƒf ƓG ƕhv ƖI ƗI ƘK ƙk ƚl ƝN ƞn ƢOI ƣoi ƤP ƥp ƫt ƬT \
    ƭt ƮT ƲV ƳY ƴy ƵZ ƶz ǤG ǥg ȡd ȤZ ȥz ȴl ȵn ȶt ȷj ȸdb ȹqp ȺA ȻC ȼc ȽL ȾT ȿs ɀz ɃB ɄU ɆE ɇe ɈJ ɉj ɌR ɍr ɎY ɏy \
    ɓb ɕc ɖd ɗd ɛe ɟj ɠg ɡg ɢG ɦh ɧh ɨi ɪI ɫl ɬl ɭl ɱm ɲn ɳn ɴN ɶOE ɼr ɽr ɾr ʀR ʂs ʈt ʉu ʋv ʏY ʐz ʑz ʙB ʛG ʜH ʝj \
    ʟL ʠq ʣdz ʥdz ʦts ʪls ʫlz ʹ' ʺ\" ʻ' ʼ' ʽ' ˂< ˃> ˄^ ˆ^ ˈ' ˋ` ː: ˖+ ˗- ˜~ ᴀA ᴁAE ᴃB ᴄC ᴅD ᴆD ᴇE ᴊJ ᴋK ᴌL ᴍM ᴏO \
    ᴘP ᴛT ᴜU ᴠV ᴡW ᴢZ ᵫue ᵬb ᵭd ᵮf ᵯm ᵰn ᵱp ᵲr ᵳr ᵴs ᵵt ᵶz ᵺth ᵻI ᵽp ᵾU ᶀb ᶁd ᶂf ᶃg ᶄk ᶅl ᶆm ᶇn ᶈp ᶉr ᶊs ᶌv ᶍx \
    ᶎz ᶏa ᶑd ᶒe ᶓe ᶖi ᶙu ẚa ẜs ẝs ẞSS ỺLL ỻll ỼV ỽv ỾY ỿy ‐- ‑- ‒- –- —- ―- ‖|| ‘' ’' ‚, ‛' “\" ”\" „,, ‟\" ′' \
    ″\" ‹< ›> ⁄/ ⁅[ ⁆] ⁎* ₠CE ₢Cr ₣Fr. ₤L. ₧Pts ₹Rs ₺TL ℗(P) ℘P ℞Rx −- ∕/ ∖\\ ∣| ∥|| ≪<< ≫>> ⦅(( ⦆)) ⱠL ⱡl ⱢL ⱣP \
    ⱤR ⱥa ⱦt ⱧH ⱨh ⱩK ⱪk ⱫZ ⱬz ⱮM ⱱv ⱲW ⱳw ⱴv ⱸe ⱺo ⱾS ⱿZ 、, 。. 〇0 〈< 〉> 《<< 》>> 〔[ 〕] 〘[ 〙] 〚[ 〛] 〝\" 〞\" ㎧m/s \
    ㎮rad/s ㏆C/kg ㏗pH ㏞V/m ㏟A/m ꜰF ꜱS ꜲAA ꜳaa ꜴAO ꜵao ꜶAU ꜷau ꜸAV ꜹav ꜺAV ꜻav ꜼAY ꜽay ꝀK ꝁk ꝂK ꝃk ꝄK ꝅk ꝆL ꝇl ꝈL \
    ꝉl ꝊO ꝋo ꝌO ꝍo ꝎOO ꝏoo ꝐP ꝑp ꝒP ꝓp ꝔP ꝕp ꝖQ ꝗq ꝘQ ꝙq ꝞV ꝟv ꝠVY ꝡvy ꝤTH ꝥth ꝦTH ꝧth ꝱd ꝲl ꝳm ꝴn ꝵr ꝶR ꝷt ꝹD \
    ꝺd ꝻF ꝼf ꞆT ꞇt ꞐN ꞑn ꞒC ꞓc ꞠG ꞡg ꞢK ꞣk ꞤN ꞥn ꞦR ꞧr ꞨS ꞩs ꞪH ︑, ︒. ︱- ︲- ︹[ ︺] ︽<< ︾>> ︿< ﹀> ﹑, ﹘- ﹝[ ﹞] ｟(( \
    ｠)) ｡. ､, ￩<- ￫->";

fn unaccent(text: &Datum) -> Result<Datum> {
    static SPELLINGS: LazyLock<BTreeMap<char, &str>> = LazyLock::new(|| {
        SPELLED.split(' ').map(str::chars).filter_map(|mut word| Some((word.next()?, word.as_str()))).collect()
    });
    let mut out = String::new();
    for c in text.as_str().chars() {
        match c {
            _ if c.is_ascii() => out.push(c),
            _ if let Some(spelling) = SPELLINGS.get(&c) => out += spelling,
            _ if DECOMPOSED.iter().any(|[first, last]| (*first..=*last).contains(&c.into())) => {
                // A space keeps a fraction apart from the number before it.
                out.extend(matches!(c, '¼'..='¾' | '⅐'..='⅟' | '↉').then_some(' '));
                decompose_compatible(c, |it| {
                    out.extend((!is_combining_mark(it)).then_some(if it == '⁄' { '/' } else { it }))
                });
            }
            _ => out.push(c),
        }
    }
    tuplock_types::check_size(out.len()).map(|()| out.into())
}
