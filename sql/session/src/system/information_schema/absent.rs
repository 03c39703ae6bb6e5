//! The views of features that tuplock lacks.

use tuplock_backend::SystemRelation;

pub const RELATIONS: &[SystemRelation] = empty_relations! {
    view column_options 13623 {
        table_catalog: NAME, table_schema: NAME, table_name: NAME, column_name: NAME, option_name: NAME,
        option_value: VARCHAR,
    }
    view foreign_data_wrapper_options 13631 {
        foreign_data_wrapper_catalog: NAME, foreign_data_wrapper_name: NAME, option_name: NAME, option_value: VARCHAR,
    }
    view foreign_data_wrappers 13635 {
        foreign_data_wrapper_catalog: NAME, foreign_data_wrapper_name: NAME, authorization_identifier: NAME,
        library_name: VARCHAR, foreign_data_wrapper_language: VARCHAR,
    }
    view foreign_server_options 13643 {
        foreign_server_catalog: NAME, foreign_server_name: NAME, option_name: NAME, option_value: VARCHAR,
    }
    view foreign_servers 13647 {
        foreign_server_catalog: NAME, foreign_server_name: NAME, foreign_data_wrapper_catalog: NAME,
        foreign_data_wrapper_name: NAME, foreign_server_type: VARCHAR, foreign_server_version: VARCHAR,
        authorization_identifier: NAME,
    }
    view foreign_table_options 13656 {
        foreign_table_catalog: NAME, foreign_table_schema: NAME, foreign_table_name: NAME, option_name: NAME,
        option_value: VARCHAR,
    }
    view foreign_tables 13660 {
        foreign_table_catalog: NAME, foreign_table_schema: NAME, foreign_table_name: NAME, foreign_server_catalog: NAME,
        foreign_server_name: NAME,
    }
    view transforms 13550 {
        udt_catalog: NAME, udt_schema: NAME, udt_name: NAME, specific_catalog: NAME, specific_schema: NAME,
        specific_name: NAME, group_name: NAME, transform_type: VARCHAR,
    }
    view user_mapping_options 13669 {
        authorization_identifier: NAME, foreign_server_catalog: NAME, foreign_server_name: NAME, option_name: NAME,
        option_value: VARCHAR,
    }
    view user_mappings 13674 { authorization_identifier: NAME, foreign_server_catalog: NAME, foreign_server_name: NAME }
};
