//! The views of features that tuplock lacks.

use tuplock_backend::SystemRelation;

pub const RELATIONS: &[SystemRelation] = empty_relations! {
    view transforms 13550 {
        udt_catalog: NAME, udt_schema: NAME, udt_name: NAME, specific_catalog: NAME, specific_schema: NAME,
        specific_name: NAME, group_name: NAME, transform_type: VARCHAR,
    }
};
