//! Keeps the table in `docs/reference/limits.md` true to the constants.

#[allow(dead_code, reason = "those in `UNLISTED` are not used here")]
#[path = "../src/model/limits.rs"]
mod limits;

use std::{env, fs};

use limits::*;

/// Sizes of working storage and of summaries, which no input can reach to any effect that the user
/// could act on, and settings that the pages on audits, campaigns and models describe as such.
const UNLISTED: &str = "STACK_BYTES SKETCH_SIZE MAX_PORTS MAX_INDICATORS MAX_INDICATOR_SOURCES \
    MAX_ALARMS MAX_CHAINS MAX_HUBS MAX_HOLDERS MAX_CANDIDATES MAX_NAME_CHARS MAX_RELATED \
    MAX_LISTING_BYTES MAX_TITLE_LINES AUDIT_STRANGE_MIRROR_SKILLS MAX_AGENT_TEXT MAX_AGENT_PATH \
    MAX_MCP_WORKERS MAX_RECHECKED_PACKAGES MAX_RECHECKED_BYTES MIN_QUOTE_BYTES MAX_DECODED_BYTES \
    MIN_TOKEN_BYTES";

fn count(number: impl ToString) -> String {
    let digits = number.to_string().into_bytes();
    let groups = digits.rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

fn size(bytes: impl TryInto<u64>) -> String {
    let bytes = bytes.try_into().ok().unwrap();
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB"), (0, "bytes")];
    let (shift, unit) = units
        .iter()
        .find(|(shift, _)| bytes.trailing_zeros() >= *shift)
        .unwrap();
    format!("{} {unit}", count(bytes >> shift))
}

macro_rules! rows {
    ($($limit:literal, $value:literal $(, $argument:expr)* => $past:literal;)+) => {
        [$(format!("| {} | {} | {} |\n", $limit, format_args!($value $(, $argument)*), $past)),+].concat()
    };
}

fn table() -> String {
    let rows = rows! {
        "One file or archive member", "{}", size(MAX_FILE_BYTES) => "Gap. It is not read";
        "One package, with what its archives unpack to", "{} and {} files", size(MAX_PACKAGE_BYTES), count(MAX_PACKAGE_FILES) => "Gap for the largest files";
        "Files too large to read that are hashed for the digest", "{} for a package", size(MAX_HASHED_BYTES) => "Policy cannot accept the gap";
        "A chain of files outside the package", "{MAX_REACH_ROUNDS} long" => "Gap";
        "Entries searched for a pattern that reaches outside it", "{}", count(MAX_GLOB_ENTRIES) => "Gap";
        "Files that one name is taken to mean", "{MAX_READINGS}" => "All of them are run. For an import it is a gap";
        "The search of a nested package for a file that the outer one names", "{MAX_NESTED_SEARCH_DEPTH} folders deep, {} files", count(MAX_PACKAGE_FILES) => "Gap";
        "The search for what a plugin reaches", "{} of one text, {} names compared", size(MAX_NAMING_BYTES), count(MAX_NAME_COMPARISONS) => "Every finding counts in full";
        "Resolving one link", "{MAX_LINK_STEPS} steps, {} of targets", size(MAX_LINK_BYTES) => "It counts as leaving the package";
        "One archive, download or inflated tar that is scanned as a folder", "{}", size(MAX_ARCHIVE_BYTES) => "Error. A gap if part was read, or it was found in a folder";
        "Entries in one archive or commit", "{}", count(MAX_ARCHIVE_ENTRIES) => "The same";
        "Unpacked size", "{MAX_ARCHIVE_RATIO} times the archive's, once past {}; {} at most", size(RATIO_FREE_BYTES), size(MAX_UNPACKED_BYTES) => "Gap for the largest entries";
        "What xz, LZMA, lzip, zstd or 7z unpacks to, which also bounds the decoder's memory", "{}", size(MAX_WINDOWED_BYTES) => "Gap";
        "Streams in one bzip2 or LZMA file", "{FREE_STREAMS}, and one for each {} unpacked", size(STREAM_BYTES) => "Gap";
        "A 7z's directory, unpacked", "{}, and {MAX_ARCHIVE_RATIO} times the archive's size", size(MAX_7Z_DIRECTORY_BYTES) => "Gap, or an error for an argument";
        "Archives inside one another", "{MAX_ARCHIVE_DEPTH}, which share the outermost's limits" => "Gap";
        "An entry's name", "{}, {MAX_ENTRY_DEPTH} folders deep", size(MAX_ENTRY_NAME_BYTES) => "It is read, but as part of no folder";
        "One PDF", "{} values, {MAX_PDF_FILTERS} encodings of a stream, {MAX_DATA_DEPTH} levels of nesting, {} of text", count(MAX_PDF_VALUES), size(MAX_FILE_BYTES) => "Gap";
        "Text that is not UTF-8, from which its code page is detected", "{}", size(MAX_DETECTED_BYTES) => "The rest is decoded in the same code page";
        "Nesting of JSON, YAML and TOML", "{MAX_DATA_DEPTH} levels; less where the TOML parser stops first" => "Gap. It is read only as text";
        "One JSON or YAML file", "{} values", count(MAX_DATA_VALUES) => "The same";
        "What YAML aliases copy", "{MAX_ALIAS_GROWTH} times the text" => "The same";
        "One TOML file", "{}", size(MAX_TOML_BYTES) => "The same";
        "Frontmatter", "{}", size(MAX_FRONTMATTER_BYTES) => "The same";
        "Recovery of broken frontmatter", "{MAX_RECOVERY_DEPTH} levels" => "The same";
        "Nesting of code", "{} levels", count(MAX_SYNTAX_DEPTH) => "Gap. The code around it is read";
        "Layers of decoding, and of code inside strings", "{MAX_CODE_LAYERS}" => "Gap";
        "Nesting of calls and scripts", "{} levels", count(MAX_EVALUATION_DEPTH) => "Gap";
        "[Work](#work-and-memory) for one file", "{} steps, and {STEPS_PER_BYTE} for each byte up to {}; then {} that the package shares", count(FILE_STEPS), count(MAX_FILE_STEPS), count(SHARED_STEPS) => "Gap for the rest of that file";
        "Memory for one file", "{MEMORY_PER_BYTE} times its size, from {} for the package; then {} that the package shares", size(RESERVED_MEMORY), size(SHARED_MEMORY) => "The same";
        "Code parsed at once", "{}", size(MAX_PARSE_BYTES) => "It is cut [between statements](#large-files)";
        "Code with no place for such a cut", "{}", size(MAX_STATEMENT_BYTES) => "Gap. It is read in parts";
        "Text read at once", "{}, overlapping by at least {}", size(MAX_PAGE_BYTES), size(PAGE_OVERLAP_BYTES) => "It is read in pages. Gap if a code block is cut";
        "Table cells in a page", "{MAX_CELLS_PER_BYTE} for each byte" => "Its tables are read as paragraphs";
        "A text that code builds or inflates", "{}", size(MAX_FOLDED_BYTES) => "Gap if it is [used](#values)";
        "A list that code builds", "{MAX_VALUE_DEPTH} levels; {} items, of which {} can be added one by one", count(MAX_LIST_ITEMS), count(MAX_ADDED_ITEMS) => "The same";
        "Texts and files that one value may be", "{MAX_SOURCES}" => "Gap if it is run";
        "One requirement of a dependency", "{}", size(MAX_REQUIREMENT_BYTES) => "It may be any version";
        "Findings of one rule in one file", "{MAX_REPEATS}" => "The rest are counted";
        "The same, with a baseline, a suppression or `--base`", "{}", count(MAX_COMPARED_REPEATS) => "Gap";
        "Time for one download or git fetch", "{FETCH_SECONDS} s, or `--fetch-timeout`; {} s of silence", MAX_SILENCE.as_secs() => "Error";
        "Redirects", "{MAX_REDIRECTS}" => "Error";
        "A server's rate limit", "{MAX_RATE_LIMIT_RETRIES} waits of {} s", MAX_RATE_LIMIT_WAIT.as_secs() => "Error";
        "One git fetch", "{}; {} printed by one command", size(MAX_FETCHED_BYTES), size(MAX_GIT_OUTPUT_BYTES) => "Error";
        "Remote entries followed", "{}, or until {} are fetched", count(MAX_FOLLOWED_ENTRIES), size(MAX_FOLLOWED_BYTES) => "Gap for the rest";
        "Downloading an OSV database", "{}, {} s", size(MAX_DATABASE_BYTES), count(MAX_DATABASE_SECONDS) => "Error";
        "One OSV record", "{}", size(MAX_ADVISORY_BYTES) => "It is counted as unreadable";
        "A feed", "{}", size(MAX_FEED_BYTES) => "Error";
        "Folders of a project searched by `--installed`", "{}", count(MAX_PROJECT_FOLDERS) => "Gap";
        "Paths that a package's settings and links name for a host to load", "{}, of which {MAX_NAMED_PATTERNS} patterns", count(MAX_NAMED_PATHS) => "Gap";
        "A report for an agent", "{}", size(MAX_AGENT_BYTES) => "What is left out is counted";
        "One skill in an audit", "{AUDIT_TIMEOUT_SECONDS} s or `--timeout`; {} MiB or `--memory`; a result of {}", count(AUDIT_MEMORY_MIB), size(MAX_RESULT_BYTES) => "That skill is incomplete";
        "Entry points that [`observe`](../guides/observe.md) runs", "{MAX_ENTRY_POINTS} for a package, of {} each", size(MAX_OBSERVED_COMMAND_BYTES) => "Gap";
        "One run in the sandbox", "{OBSERVE_SECONDS} s or `--timeout`; {} of memory; {MAX_OBSERVED_PROCESSES} processes and threads; {} of output", size(MAX_OBSERVED_MEMORY_BYTES), size(MAX_OBSERVED_OUTPUT_BYTES) => "Gap. What it did until then is judged";
        "The sandbox's disk", "{} and {} files", size(MAX_OBSERVED_DISK_BYTES), count(MAX_OBSERVED_FILES) => "The same";
        "One run's record", "A trace of {} with {} different events; {} sent, in {MAX_OBSERVED_EXCHANGES} connections and datagrams; {MAX_WRITTEN_FILES} written files, of {} in all", size(MAX_OBSERVED_TRACE_BYTES), count(MAX_OBSERVED_EVENTS), size(MAX_OBSERVED_TRAFFIC_BYTES), size(MAX_WRITTEN_BYTES) => "The same";
        "The search for decoys in one run", "{} decoded", size(MAX_MARKER_SEARCH_BYTES) => "The same";
        "Encodings around a decoy", "{MAX_MARKER_LAYERS}" => "The data counts as unreadable";
        "Rounds of observation", "{MAX_OBSERVED_ROUNDS}, which open {MAX_OBSERVED_LISTENERS} ports, and one for replies" => "A connection is seen, without its data";
        "A skill's own keys that get a decoy", "{MAX_DECOY_KEYS}" => "The rest are not set";
        "One upload to the [server](../guides/serve.md)", "{SERVE_UPLOAD_MIB} MiB or `--max-upload`, with a name of {}", size(MAX_UPLOAD_NAME_BYTES) => "It is refused";
        "Its analysis", "{SERVE_TIMEOUT_SECONDS} s or `--timeout`; memory and result as in an audit" => "408; 422, as for a crash";
        "A request's arrival", "{SERVE_READ_SECONDS} s or `--read-timeout`, for headers and again for the body" => "408";
        "A request's headers; a decision", "{}; {}", size(MAX_HEADER_BYTES), size(MAX_DECISION_BYTES) => "It is refused";
        "The server's load", "{SERVE_QUEUE} waiting uploads or `--queue`; a wait of {} s; {SERVE_BUFFERED_UPLOADS} times `--max-upload` held; {MAX_CONNECTIONS} connections", SERVE_QUEUE_WAIT.as_secs() => "503";
        "Threads, under `ulimit -v` or `-d` on Linux", "One for each {}", size(THREAD_MEMORY) => "The scan is slower";
    };
    format!("| Limit | Value | Past it |\n|---|---|---|\n{rows}")
}

#[test]
fn the_table_of_limits_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/limits.md");
    // Git may have checked the file out with Windows line ends.
    let page = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let start = page.find("| Limit |").unwrap();
    let end = start + page[start..].find("\n\n").unwrap() + 1;
    if env::var_os("SKILLVET_BLESS").is_some_and(|value| value == "1") {
        return fs::write(path, [&page[..start], &table(), &page[end..]].concat()).unwrap();
    }
    assert!(
        page[start..end] == table(),
        "docs/reference/limits.md is stale: run `SKILLVET_BLESS=1 cargo test --test limits`"
    );
}

#[test]
fn every_limit_is_in_the_table() {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let rows = include_str!("limits.rs").split_once("fn table").unwrap().1;
    let known: Vec<_> = rows
        .split(is_separator)
        .chain(UNLISTED.split(' '))
        .collect();
    let lines = include_str!("../src/model/limits.rs").lines();
    let names = lines.filter_map(|line| line.strip_prefix("pub const ")?.split(':').next());
    let missing: Vec<_> = names
        .filter(|name| !known.contains(name) && !name.contains("LLM_"))
        .collect();
    assert!(missing.is_empty(), "give these a row: {missing:?}");
}
