//! `--exclude-region`: the regions that a run does not read.

use globset::Glob;

#[derive(Clone, Debug, Default)]
pub struct ExcludedRegions {
    /// Names and globs, as the user gave them.
    pub words: Vec<String>,
    /// The run's own regions, which no glob excludes.
    pub own: Vec<String>,
}

pub fn is_glob(word: &str) -> bool {
    word.contains(['*', '?', '['])
}

pub fn matches(word: &str, region: &str) -> bool {
    Glob::new(word).is_ok_and(|glob| glob.compile_matcher().is_match(region))
}

impl ExcludedRegions {
    pub fn has(&self, region: &str) -> bool {
        let is_own = self.own.iter().any(|own| own == region);
        self.words.iter().any(|word| word == region || (!is_own && is_glob(word) && matches(word, region)))
    }

    /// A name says that no cluster is in that region. A glob only says that the run may not look.
    pub fn has_glob(&self) -> bool {
        self.words.iter().any(|word| is_glob(word))
    }
}
