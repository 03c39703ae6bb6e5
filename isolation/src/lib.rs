//! Drives several sessions through an isolation spec.
