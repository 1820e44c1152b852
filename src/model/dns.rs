//! DNS zones and records, as Route 53 lists them.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub name: String,
    pub record_type: String,
    pub set_id: String,
    pub alias: Option<String>,
    pub values: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Zone {
    pub id: String,
    pub name: String,
    pub private: bool,
    pub records: Vec<Record>,
}

/// A record, with the id of its zone.
#[derive(Clone, Debug)]
pub struct ZoneRecord {
    pub record: Record,
    pub zone: String,
}

/// A host name in the one spelling by which it is compared.
pub fn host(name: &str) -> String {
    name.to_lowercase().trim_end_matches('.').replace(r"\052", "*")
}

/// As `host`, for what a record leads to. A balancer answers under both spellings.
pub fn target(name: &str) -> String {
    host(name).trim_start_matches("dualstack.").to_owned()
}

/// The alias of every record of this name.
pub fn called(host: &str) -> String {
    format!("called {host}")
}

impl Record {
    /// Whether a zone could hold only one of the two.
    pub fn has_place_of(&self, other: &Self) -> bool {
        (&self.name, &self.record_type, &self.set_id) == (&other.name, &other.record_type, &other.set_id)
    }
}
