//! The values of flags that go on to Kubernetes and SSH.

/// How many nodes may be terminating at once.
#[derive(Clone, Copy, Debug)]
pub enum Cap {
    Count(usize),
    Percent(usize),
}

impl std::str::FromStr for Cap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let percent =
            text.strip_suffix('%').map(|share| share.parse().ok().filter(|share| *share <= 100).map(Self::Percent));
        percent
            .unwrap_or_else(|| text.parse().ok().map(Self::Count))
            .ok_or_else(|| "give a number, or a share such as 40%".to_owned())
    }
}

impl Cap {
    pub fn allows(self, unhealthy: usize, all: usize) -> bool {
        match self {
            Self::Count(most) => unhealthy <= most,
            Self::Percent(share) => unhealthy * 100 <= all * share,
        }
    }
}

/// A machine image in Gardener.
#[derive(Clone, Debug)]
pub struct Image {
    pub name: String,
    pub version: String,
}

impl std::str::FromStr for Image {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, version) = text
            .split_once(':')
            .filter(|(name, version)| !name.is_empty() && !version.is_empty())
            .ok_or("write NAME:VERSION")?;
        Ok(Self { name: name.to_owned(), version: version.to_owned() })
    }
}

/// An SSH jump host.
#[derive(Clone, Debug)]
pub struct Jump {
    pub user: Option<String>,
    pub host: String,
    pub port: u16,
}
