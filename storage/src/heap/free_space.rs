//! The free space map: roughly how much room each page had when someone last said.
//!
//! It is as forgetful as PostgreSQL's, because that decides where rows go. Pruning does not tell it of the room that it
//! makes; only vacuum does, and an insert that finds a page too full. Pages are grouped in sections, and a search from
//! the top knows only what the last vacuum advertised for each. Within a section, searches take turns round the pages.

use super::page::MAX_TUPLE_SIZE;

const SECTION_PAGES: usize = 4069;
/// Room is recorded in steps of this many bytes.
const STEP: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct FreeSpaceMap {
    sections: Vec<Section>,
}

#[derive(Clone, Debug, Default)]
struct Section {
    steps: Vec<u8>,
    /// No page of the section has more room than this.
    most: u8,
    advertised: u8,
    next_slot: usize,
}

impl Section {
    fn search(&mut self, wanted: u8) -> Option<usize> {
        if self.most < wanted {
            return None;
        }
        let start = self.next_slot.min(self.steps.len());
        let found = (start..self.steps.len()).chain(0..start).find(|&slot| self.steps[slot] >= wanted);
        match found {
            Some(slot) => self.next_slot = slot + 1,
            None => self.most = wanted - 1,
        }
        found
    }
}

fn steps_for(wanted: usize) -> u8 {
    wanted.div_ceil(STEP).clamp(1, 255) as u8
}

impl FreeSpaceMap {
    pub fn record(&mut self, page: u32, free: usize) {
        let (number, slot) = (page as usize / SECTION_PAGES, page as usize % SECTION_PAGES);
        if self.sections.len() <= number {
            self.sections.resize_with(number + 1, Section::default);
        }
        let section = &mut self.sections[number];
        if section.steps.len() <= slot {
            section.steps.resize(slot + 1, 0);
        }
        section.steps[slot] = if free >= MAX_TUPLE_SIZE { 255 } else { (free / STEP).min(254) as u8 };
        section.most = section.most.max(section.steps[slot]);
    }

    pub fn search(&mut self, wanted: usize) -> Option<u32> {
        let wanted = steps_for(wanted);
        for (number, section) in self.sections.iter_mut().enumerate().filter(|(_, it)| it.advertised >= wanted) {
            match section.search(wanted) {
                Some(slot) => return Some((number * SECTION_PAGES + slot) as u32),
                None => section.advertised = section.most,
            }
        }
        None
    }

    /// Corrects the entry of a page that had too little room, and looks for another, nearby first.
    pub fn record_and_search(&mut self, page: u32, free: usize, wanted: usize) -> Option<u32> {
        self.record(page, free);
        let number = page as usize / SECTION_PAGES;
        let nearby = self.sections[number].search(steps_for(wanted));
        nearby.map(|slot| (number * SECTION_PAGES + slot) as u32).or_else(|| self.search(wanted))
    }

    /// Ends a vacuum: all room becomes known at the top, and searches start from the first page again.
    pub fn advertise(&mut self) {
        for section in &mut self.sections {
            section.most = section.steps.iter().copied().max().unwrap_or(0);
            (section.advertised, section.next_slot) = (section.most, 0);
        }
    }

    pub fn truncate(&mut self, pages: u32) {
        for (number, section) in self.sections.iter_mut().enumerate() {
            section.steps.truncate((pages as usize).saturating_sub(number * SECTION_PAGES));
        }
    }
}
