//! Reads an exclusion in every way that it may have been meant, so that a slip never widens a sweep.

/// The patterns that one `--exclude` may have meant: itself, each part between commas or spaces, and the name in an ARN.
pub fn patterns(text: &str) -> Vec<&str> {
    const BEFORE_NAME: &str = ":cluster/";
    let mut depth = 0usize;
    let parts = text.split(|letter: char| {
        depth = (depth + usize::from("{[".contains(letter))).saturating_sub(usize::from("}]".contains(letter)));
        depth == 0 && (letter == ',' || letter.is_whitespace())
    });
    let names = parts
        .map(|part| part.to_ascii_lowercase().find(BEFORE_NAME).map_or(part, |at| &part[at + BEFORE_NAME.len()..]));
    [text].into_iter().chain(names.filter(|name| !name.is_empty() && *name != text)).collect()
}

/// The tags that one `--exclude-tag` may have meant. No value, or an empty one, stands for any.
pub fn tags(text: &str) -> Vec<(String, Option<String>)> {
    let pair = |text: &str| {
        let (key, value) = text.split_once('=').map_or((text, None), |(key, value)| (key, Some(value.trim())));
        (key.trim().to_owned(), value.filter(|value| !value.is_empty()).map(str::to_owned))
    };
    let (mut all, mut latest_key) = (vec![pair(text)], None);
    for part in text.split(',').filter(|_| text.contains(',')) {
        let (key, value) = pair(part);
        if part.contains('=') {
            latest_key = Some(key.clone());
        } else {
            // As in `env=prod,staging`.
            all.extend(latest_key.clone().map(|latest| (latest, Some(key.clone()))));
        }
        all.push((key, value));
    }
    all
}
