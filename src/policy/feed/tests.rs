use super::*;

const HASH: &str = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";

/// Each entry as it is kept, and `?` for one that is left out.
fn entries(text: &str) -> Vec<String> {
    let mut all = Vec::new();
    let take = |record: Record| all.push(record.entry.map_or("?".into(), |it| it.to_string()));
    read(text, "2030-01-01".parse().unwrap(), take).unwrap();
    all
}

#[test]
fn an_indicator_is_the_same_however_it_is_written() {
    for (spellings, expected) in [
        (
            "a.invalid A.Invalid. a[.]invalid a(dot)invalid *.a.invalid ||a.invalid^ www.a.invalid",
            "a.invalid",
        ),
        (
            "hxxps://a[.]invalid/x/ hxxp[://]a.invalid:81/X http://u:p@a.invalid/y/../%78 a.invalid/x/*",
            "a.invalid/x",
        ),
        (
            "203.0.113.7 203[.]0[.]113[.]7 203.0.113.7:443 203.0.113.7/32",
            "203.0.113.7/32",
        ),
        ("http://0xcb007107/a 203.0.113.7/a", "203.0.113.7/a"),
        ("203.0.113.9/24", "203.0.113.0/24"),
        ("2001:db8::1 [2001:DB8::1]:80", "2001:db8::1/128"),
        ("bücher.invalid", "xn--bcher-kva.invalid"),
        (
            "github.com/Eve/kit.git https://raw.githubusercontent.com/eve/kit",
            "github.com/eve/kit",
        ),
        (
            "https://drive.google.com/uc?id=Made1",
            "drive.google.com/uc?id=made1",
        ),
        ("pastebin.com", "pastebin.com"),
        (&format!("{HASH} sha256:{}", HASH.to_uppercase()), HASH),
        (
            "github.com https://github.com/ raw.githubusercontent.com co.uk 127.0.0.1 0.0.0.0/0",
            "?",
        ),
        (
            "word 12345 1.5 eve@a.invalid d41d8cd98f00b204e9800998ecf8427e <html>",
            "?",
        ),
    ] {
        for spelling in spellings.split(' ') {
            assert_eq!(entries(spelling), [expected], "{spelling}");
        }
    }
}

#[test]
fn lines_take_comments_remarks_and_hosts_files() {
    let text = format!(
        "# The feed, url list\n; x\n! x\n\na.invalid # seen today\n203.0.113.0/24 ; SBL1\n\
         http://b.invalid/a,b;c\n{HASH}  payload.exe\n127.0.0.1 localhost\n\
         255.255.255.255 broadcasthost\nfe80::1%lo0 localhost\n0.0.0.0\tc.invalid d.invalid\n"
    );
    let expected = [
        "a.invalid",
        "203.0.113.0/24",
        "b.invalid/a%2Cb%3Bc",
        HASH,
        "c.invalid",
        "d.invalid",
    ];
    assert_eq!(entries(&text), expected);
}

#[test]
fn a_table_gives_its_indicators_and_not_its_references() {
    let urlhaus = "####\n# Terms: https://lists.example/api, url use #\n\
        # id,dateadded,url,url_status,last_online,threat,tags,urlhaus_link,reporter\n\
        \"1\",\"2030-01-01 10:00:00\",\"http://a.invalid/x\",\"online\",\"\",\"malware_download\",\
        \"elf,win.rat\",\"https://lists.example/url/1/\",\"ann\"\n";
    let threatfox = "# \"first_seen_utc\",\"ioc_id\",\"ioc_value\",\"ioc_type\",\"reference\"\n\
        \"2030-01-01 10:00:00\", \"1\", \"a.invalid/x\", \"url\", \"https://lists.example/1\"\n# Number of entries: 1";
    let headless = urlhaus.lines().last().unwrap();
    for text in [
        urlhaus,
        threatfox,
        headless,
        "Bad places\n\nReference;URL;Host\nhttps://lists.example/1;a.invalid/x;a.invalid\n;;\n",
        "Type\tIndicator Value\nurl\thxxp://a[.]invalid/x\n",
        "url\nhttp://a.invalid/x\n",
    ] {
        assert_eq!(entries(text), ["a.invalid/x"], "{text}");
    }
    let bazaar = format!(
        "sha256_hash,md5_hash,file_name\n{HASH},{},a.zip\n,,b.zip",
        &HASH[..32]
    );
    assert_eq!(entries(&bazaar), [HASH, "?"]);
}

#[test]
fn stix_gives_the_indicators_that_are_in_force() {
    let of = |pattern: &str, more: serde_json::Value| {
        let mut object =
            serde_json::json!({"type": "indicator", "pattern": pattern, "pattern_type": "stix"});
        object
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().cloned().unwrap_or_default());
        object
    };
    let one = |pattern: &str| entries(&of(pattern, ().into()).to_string());
    let hash = format!("[file:hashes.'SHA-256' = '{HASH}' AND file:name = 'a.invalid']");
    for (pattern, expected) in [
        (
            "[url:value = 'http://a.invalid/it\\'s']",
            &["a.invalid/it's"][..],
        ),
        (
            "[domain-name:value='a.invalid'] OR [ipv4-addr:value ISSUBSET '203.0.113.0/24']",
            &["a.invalid", "203.0.113.0/24"],
        ),
        (
            "[domain-name:value IN ('a.invalid', 'b.invalid')]",
            &["a.invalid", "b.invalid"],
        ),
        (
            "[network-traffic:dst_ref.type = 'ipv4-addr' AND network-traffic:dst_ref.value = '203.0.113.7']",
            &["203.0.113.7/32"],
        ),
        (&hash, &[HASH]),
        ("[domain-name:value != 'a.invalid']", &["?"]),
        ("[domain-name:value NOT IN ('a.invalid')]", &["?"]),
        (
            "[domain-name:value = 'a.invalid'] FOLLOWEDBY [url:value = 'http://b.invalid/']",
            &["?"],
        ),
    ] {
        assert_eq!(one(pattern), expected, "{pattern}");
    }
    let host = |name: &str, more| of(&format!("[domain-name:value = '{name}.invalid']"), more);
    let bundle = serde_json::json!({"type": "bundle", "objects": [
        host("a", serde_json::json!({"valid_until": "2031-01-01T00:00:00Z"})),
        host("b", serde_json::json!({"valid_until": "2029-01-01T00:00:00Z"})),
        host("c", serde_json::json!({"id": "c", "modified": "2029-01-01T00:00:00Z"})),
        host("c", serde_json::json!({"id": "c", "modified": "2029-01-01T00:00:00.5Z", "revoked": true})),
        host("d", serde_json::json!({"indicator_types": ["benign"]})),
        {"type": "domain-name", "value": "e.invalid"},
    ]});
    assert_eq!(entries(&bundle.to_string()), ["a.invalid"]);
    assert_eq!(entries(&bundle["objects"].to_string()), ["a.invalid"]);
}

#[test]
fn every_host_on_a_line_counts_and_what_is_only_context_does_not() {
    for text in [
        "a.invalid, b.invalid",
        "a.invalid b.invalid",
        "# type,value\na.invalid\nb.invalid https://lists.example/1",
        "0.0.0.0 a.invalid#first\n||b.invalid$all",
        "type,value,to_ids\ndomain,a.invalid,1\nlink,https://lists.example/1,0\ndomain,b.invalid,1",
    ] {
        assert_eq!(entries(text), ["a.invalid", "b.invalid"], "{text}");
    }
    assert_eq!(
        entries("203.0.113.0\t203.0.113.255\t24\t100"),
        ["203.0.113.0/24"]
    );
    let name = "otx.csv".to_owned();
    let text = "Indicator type,Indicator\ndomain,a.invalid\nCVE,CVE-2030-1\nCVE,CVE-2030-2".into();
    let reading = Feeds::default().add(&Document { name, text }, Date::default());
    assert_eq!(reading.unwrap().entries, 1);
}
