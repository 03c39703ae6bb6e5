//! Reads settings for a user, who may not be allowed to see all of them.

use tuplock_base::{Result, error};
use tuplock_catalog::bootstrap::READ_ALL_SETTINGS;
use tuplock_settings::{SettingRow, Settings};

use crate::backend::Backend;

impl Backend {
    /// The heading and the value that `SHOW` prints.
    pub fn examine_setting(&self, name: &str) -> Result<(String, String)> {
        if Settings::is_restricted(name) && !self.may_read_all_settings() {
            return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to examine \"{name}\"").detail(
                "Only roles with privileges of the \"pg_read_all_settings\" role may examine this parameter.",
            ));
        }
        self.session.settings.show(name)
    }

    pub fn examine_settings(&self) -> impl Iterator<Item = SettingRow> + use<> {
        let sees_all = self.may_read_all_settings();
        self.session.settings.rows().into_iter().filter(move |row| sees_all || !row.is_restricted)
    }

    fn may_read_all_settings(&self) -> bool {
        self.catalog().has_privileges_of(self.current_user(), READ_ALL_SETTINGS)
    }
}
