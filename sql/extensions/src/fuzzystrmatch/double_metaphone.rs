//! Lawrence Philips's Double Metaphone, which gives a word a primary code and an alternate one.

const CODE_LENGTH: usize = 4;

/// What some letters add to the two codes, and how many letters they are.
type Sound = (&'static str, &'static str, usize);

/// A place in a word. The word has spaces after its `length`.
struct Place<'a> {
    word: &'a [u8],
    length: usize,
    at: usize,
    is_slavic_or_germanic: bool,
}

pub fn codes(text: &str) -> [String; 2] {
    let word = text.to_ascii_uppercase() + "     ";
    let is_slavic_or_germanic = word.contains(['W', 'K']) || word.contains("CZ");
    let mut place = Place { word: word.as_bytes(), length: text.len(), at: 0, is_slavic_or_germanic };
    place.at = place.starts("GN|KN|PN|WR|PS").into();
    let mut codes = [String::new(), String::new()];
    while place.at < place.length && codes.iter().any(|it| it.len() < CODE_LENGTH) {
        let (primary, alternate, used) = place.sound();
        codes[0] += primary;
        codes[1] += alternate;
        place.at += used;
    }
    codes.map(|it| it.chars().take(CODE_LENGTH).collect())
}

fn both(code: &'static str, used: usize) -> Sound {
    (code, code, used)
}

impl Place<'_> {
    /// Whether one of the alternatives stands this far from the place.
    fn has(&self, offset: isize, alternatives: &str) -> bool {
        let rest = self.at.checked_add_signed(offset).and_then(|it| self.word.get(it..)).unwrap_or_default();
        alternatives.split('|').any(|it| rest.starts_with(it.as_bytes()))
    }

    fn starts(&self, alternatives: &str) -> bool {
        self.has(-(self.at as isize), alternatives)
    }

    fn is_vowel(&self, offset: isize) -> bool {
        self.has(offset, "A|E|I|O|U|Y")
    }

    fn is_last(&self, offset: usize) -> bool {
        self.at + offset + 1 == self.length
    }

    fn is_germanic(&self) -> bool {
        self.starts("VAN |VON |SCH")
    }

    /// Counts the letter, and the next one too if that is among `silent`.
    fn with(&self, silent: &str) -> usize {
        1 + usize::from(self.has(1, silent))
    }

    fn sound(&self) -> Sound {
        let (is_first, is_last, is_western) = (self.at == 0, self.is_last(0), !self.is_slavic_or_germanic);
        match self.word[self.at] {
            _ if is_first && self.is_vowel(0) => both("A", 1),
            b'B' => both("P", self.with("B")),
            b'C' if self.has(0, "CH") => self.ch(),
            b'C' => self.c(),
            b'D' if self.has(1, "GE|GI|GY") => both("J", 3),
            b'D' if self.has(1, "G") => both("TK", 2),
            b'D' => both("T", self.with("T|D")),
            b'F' => both("F", self.with("F")),
            b'G' => self.g(),
            b'H' if (is_first || self.is_vowel(-1)) && self.is_vowel(1) => both("H", 2),
            b'J' if self.starts("SAN ") || is_first && self.has(0, "JOSE ") => both("H", 1),
            b'J' if self.has(0, "JOSE") => ("J", "H", 1),
            b'J' if is_first => ("J", "A", self.with("J")),
            b'J' if self.is_vowel(-1) && is_western && self.has(1, "A|O") => ("J", "H", 1),
            b'J' if is_last => ("J", "", 1),
            b'J' if self.has(1, "L|T|K|S|N|M|B|Z") || self.has(-1, "S|K|L") => both("", self.with("J")),
            b'J' => both("J", self.with("J")),
            b'K' => both("K", self.with("K")),
            b'L' if self.is_last(2) && self.has(-1, "ILLO|ILLA|ALLE") => ("L", "", 2),
            b'L' if self.has(-1, "ALLE") && self.has_spanish_ending() => ("L", "", 2),
            b'L' => both("L", self.with("L")),
            b'M' if self.has(-1, "UMB") && (self.is_last(1) || self.has(2, "ER")) => both("M", 2),
            b'M' => both("M", self.with("M")),
            b'N' => both("N", self.with("N")),
            b'P' if self.has(1, "H") => both("F", 2),
            b'P' => both("P", self.with("P|B")),
            b'Q' => both("K", self.with("Q")),
            b'R' if is_last && is_western && self.has(-2, "IE") && !self.has(-4, "ME|MA") => ("", "R", 1),
            b'R' => both("R", self.with("R")),
            b'S' => self.s(),
            b'T' if self.has(1, "ION|IA|CH") => both("X", 3),
            b'T' if self.has(1, "H|TH") && (self.has(2, "OM|AM") || self.is_germanic()) => both("T", 2),
            b'T' if self.has(1, "H|TH") => ("0", "T", 2),
            b'T' => both("T", self.with("T|D")),
            b'V' => both("F", self.with("V")),
            b'W' if self.has(1, "R") => both("R", 2),
            b'W' if is_first && self.has(1, "ICZ|ITZ") => ("ATS", "FFX", 4),
            b'W' if is_first && self.is_vowel(1) => ("A", "F", 1),
            b'W' if is_first && self.has(1, "H") => both("A", 1),
            b'W' if is_last && self.is_vowel(-1) || self.has(-1, "EWSKI|EWSKY|OWSKI|OWSKY") || self.starts("SCH") => {
                ("", "F", 1)
            }
            b'W' if self.has(1, "ICZ|ITZ") => ("TS", "FX", 4),
            b'X' if is_first => both("S", 1),
            b'X' if is_last && self.has(-2, "AU|OU") => both("", 1),
            b'X' => both("KS", self.with("C|X")),
            b'Z' if self.has(1, "H") => both("J", 2),
            b'Z' if self.has(1, "ZO|ZI|ZA") || !is_western && !is_first && !self.has(-1, "T") => {
                ("S", "TS", self.with("Z"))
            }
            b'Z' => both("S", self.with("Z")),
            // PostgreSQL takes these bytes for the Ç and the Ñ of Latin-1, also where they are part of another letter.
            0xc7 => both("S", 1),
            0xd1 => both("N", 1),
            _ => both("", 1),
        }
    }

    fn has_spanish_ending(&self) -> bool {
        matches!(self.word[..self.length], [.., b'A' | b'O'] | [.., b'A' | b'O', b'S'])
    }

    fn ch(&self) -> Sound {
        let is_first = self.at == 0;
        let is_german = self.at > 1 && !self.is_vowel(-2) && self.has(-1, "A") && !self.has(2, "I|E");
        let is_greek = is_first && self.has(2, "ARAC|ARIS|OR|YM|IA|EM") && !self.has(2, "ORE");
        let is_before_consonant = (is_first || self.has(-1, "A|O|U|E")) && self.has(2, "L|R|N|M|B|H|F|V|W| ");
        match () {
            _ if is_german || self.has(-2, "BACHER|MACHER") || self.has(2, "IA") => both("K", 2),
            _ if !is_first && self.has(2, "AE") => ("K", "X", 2),
            _ if is_greek || is_before_consonant || self.is_germanic() || self.starts("MC") => both("K", 2),
            _ if self.has(-2, "ORCHES|ARCHIT|ORCHID") || self.has(2, "T|S") => both("K", 2),
            _ if is_first => both("X", 2),
            _ => ("X", "K", 2),
        }
    }

    fn c(&self) -> Sound {
        let is_double = self.has(1, "C") && !(self.at == 1 && self.starts("M"));
        match () {
            _ if self.at == 0 && self.has(1, "AESAR") => both("S", 2),
            _ if self.has(1, "Z") && !self.has(-2, "WICZ") => ("S", "X", 2),
            _ if self.has(1, "CIA") => both("X", 3),
            _ if is_double && (!self.has(2, "I|E|H") || self.has(2, "HU")) => both("K", 2),
            _ if is_double && (self.at == 1 && self.starts("A") || self.has(-1, "UCCEE|UCCES")) => both("KS", 3),
            _ if is_double => both("X", 3),
            _ if self.has(1, "IO|IE|IA") => ("S", "X", 2),
            _ if self.has(1, "I|E|Y") => both("S", 2),
            _ if self.has(1, " C| Q| G") => both("K", 3),
            _ if self.has(1, "CE|CI") => both("K", 1),
            _ => both("K", self.with("C|K|G|Q")),
        }
    }

    fn g(&self) -> Sound {
        let (is_first, is_western) = (self.at == 0, !self.is_slavic_or_germanic);
        match self.word[self.at + 1] {
            b'H' if is_first && self.has(2, "I") => both("J", 2),
            b'H' if !self.is_vowel(-1) => both("K", 2),
            b'H' if self.has(-2, "B|H|D") || self.has(-3, "B|H|D") || self.has(-4, "B|H") => both("", 2),
            b'H' if self.has(-1, "U") && self.has(-3, "C|G|L|R|T") => both("F", 2),
            b'H' => both(if self.has(-1, "I") { "" } else { "K" }, 2),
            b'N' if is_western && self.at == 1 && self.is_vowel(-1) => ("KN", "N", 2),
            b'N' if is_western && !self.has(2, "EY") => ("N", "KN", 2),
            b'N' => both("KN", 2),
            b'L' if is_western && self.has(2, "I") => ("KL", "L", 2),
            _ if is_first && self.has(1, "Y|ES|EP|EB|EL|EY|IB|IL|IN|IE|EI|ER") => ("K", "J", 2),
            _ if self.has(1, "ER|Y") && !self.starts("DANGER|RANGER|MANGER") && !self.has(-1, "E|I|RGY|OGY") => {
                ("K", "J", 2)
            }
            _ if !self.has(1, "E|I|Y") && !self.has(-1, "AGGI|OGGI") => both("K", self.with("G")),
            _ if self.is_germanic() || self.has(1, "ET") => both("K", 2),
            _ if self.has(1, "IER ") => both("J", 2),
            _ => ("J", "K", 2),
        }
    }

    fn s(&self) -> Sound {
        let is_first = self.at == 0;
        match () {
            _ if self.has(-1, "ISL|YSL") => both("", 1),
            _ if is_first && self.has(1, "UGAR") => ("X", "S", 1),
            _ if self.has(1, "HEIM|HOEK|HOLM|HOLZ") => both("S", 2),
            _ if self.has(1, "H") => both("X", 2),
            _ if self.has(1, "IO|IA") => ("S", if self.is_slavic_or_germanic { "S" } else { "X" }, 3),
            _ if is_first && self.has(1, "M|N|L|W") || self.has(1, "Z") => ("S", "X", self.with("Z")),
            _ if self.has(1, "CHER|CHEN") => ("X", "SK", 3),
            _ if self.has(1, "CHOO|CHUY|CHED|CHEM") => both("SK", 3),
            _ if self.has(1, "CH") && is_first && !self.is_vowel(3) && !self.has(3, "W") => ("X", "S", 3),
            _ if self.has(1, "CH") => both("X", 3),
            _ if self.has(1, "C") => both(if self.has(2, "I|E|Y") { "S" } else { "SK" }, 3),
            _ if self.is_last(0) && self.has(-2, "AI|OI") => ("", "S", 1),
            _ => both("S", self.with("S")),
        }
    }
}
