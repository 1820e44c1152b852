//! A sweep's config file, with and without flags.

use super::{assert_refused, sweep};

const CONFIG: &str = "version = 1\nolder-than = \"6h\"\nmatch = [\"ci-*\"]\n";

#[test]
fn it_reads_the_same_however_it_was_saved_and_flags_win() {
    let windows = format!("\u{feff}\r\n  {}", CONFIG.replace('\n', " \r\n\r\n").replace("r-t", "r_t"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [CONFIG.as_bytes(), windows.as_bytes(), &utf16] {
        for (flags, pattern) in [("", "ci-*"), ("--match 'pr-*'", "pr-*")] {
            let policy = sweep(flags, Some(bytes)).unwrap().0.policy().unwrap();
            assert_eq!(Vec::from_iter(policy.matching.iter().map(|it| it.glob().glob())), [pattern]);
            assert_eq!(policy.older_than.as_secs(), 6 * 3600);
        }
    }
}

#[test]
fn its_keys_read_the_same_in_each_spelling() {
    for lines in [
        "grace = \"1h\"\nnotify-command = \"cat\"\nowner-tag = [\"Team\"]\nwith-related = true\n",
        "\u{feff}grace='60m'\r\n\r\nnotify_command = 'cat'\r\nowner_tag = 'Team'\r\nwith_related = true\r\n",
    ] {
        let (settings, _) = sweep("", Some(format!("{lines}{CONFIG}").as_bytes())).unwrap();
        assert_eq!(settings.grace.unwrap().as_secs(), 3600);
        assert_eq!(settings.notify_command.as_deref(), Some("cat"));
        assert_eq!(settings.owner_keys, ["Team"]);
        assert!(settings.with_related);
    }
}

#[test]
fn a_bad_one_names_its_fault() {
    for (text, words) in [
        (format!("{CONFIG}exlude = ['a']"), "did you mean `exclude`?"),
        (CONFIG.replace('1', "2"), "upgrade teardown"),
        (CONFIG.replace("version = 1", ""), "start it with `version = 1`"),
        (CONFIG.replace("\"6h\"", "6"), "invalid value '6' for --older-than"),
        (format!("{CONFIG}all = 'no'"), "give it true or false"),
        (format!("{CONFIG}tag = ["), "line 4"),
        (format!("{CONFIG}older_than = '1h'"), "is given twice"),
        (format!("{CONFIG}yes = true"), "pass --yes on the command line"),
        (CONFIG.replace("\"ci-*\"", ""), "`match` is an empty list"),
        ("#".repeat(2_000_000), "over 1 MB"),
    ] {
        assert_refused(sweep("", Some(text.as_bytes())), words, &text);
    }
}

#[test]
fn an_empty_list_is_refused_unless_it_is_of_exclusions() {
    let with_empty =
        |key: &str| sweep("--older-than 6h", Some(format!("version = 1\nexclude = ['golden']\n{key} = []").as_bytes()));
    for key in ["match", "tag", "region", "only", "role-arn", "only-account"] {
        assert_refused(with_empty(key), &format!("`{key}` is an empty list"), key);
    }
    for key in ["exclude-tag", "exclude-region", "exclude-account", "skip"] {
        assert_eq!(with_empty(key).err(), None, "{key}");
    }
}
