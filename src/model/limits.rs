//! Every limit on input, in one place. Limits count work, so results repeat. Only fetching is timed.
//! Reaching one makes the package incomplete, unless its comment says otherwise.

use std::time::Duration;

/// The largest file that is read. ClawHub accepts skills of up to 50 MB.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// The most bytes read for one package, unpacked archive members included.
pub const MAX_PACKAGE_BYTES: u64 = 256 << 20;
/// The most files read for one package, archive members included.
pub const MAX_PACKAGE_FILES: usize = 50_000;
/// How many archives may lie inside one another.
pub const MAX_ARCHIVE_DEPTH: usize = 4;
/// The largest archive or download that is scanned as a folder, and the largest tar inside one.
pub const MAX_ARCHIVE_BYTES: u64 = 512 << 20;
/// The most entries in one archive or commit, and in all the archives inside it.
pub const MAX_ARCHIVE_ENTRIES: usize = 250_000;
/// How many times its own size an archive may unpack to, once that is past `RATIO_FREE_BYTES`.
pub const MAX_ARCHIVE_RATIO: u64 = 200;
pub const RATIO_FREE_BYTES: u64 = 16 << 20;
/// The most that one archive or commit may unpack to.
pub const MAX_UNPACKED_BYTES: u64 = 4 << 30;
/// The most that xz, LZMA, lzip, zstd or 7z may unpack to. Their decoders keep as much again.
pub const MAX_WINDOWED_BYTES: u64 = 256 << 20;
/// A bzip2 or LZMA file may have this many streams, and one more for so many bytes unpacked.
pub const FREE_STREAMS: usize = 64;
pub const STREAM_BYTES: usize = 4096;
/// The longest directory of a 7z, unpacked.
pub const MAX_7Z_DIRECTORY_BYTES: u64 = 4 << 20;
/// How much text that is not UTF-8 is looked at to name its code page. All is decoded: no gap.
pub const MAX_DETECTED_BYTES: usize = 64 << 10;
/// An entry with a longer or deeper name is read, but is given no place in a folder: no gap.
pub const MAX_ENTRY_NAME_BYTES: usize = 1024;
pub const MAX_ENTRY_DEPTH: usize = 64;
/// The default time for fetching one source. Reaching this or one of the next six fails the fetch.
pub const FETCH_SECONDS: u64 = 300;
/// How long a server may send nothing.
pub const MAX_SILENCE: Duration = Duration::from_secs(30);
pub const MAX_REDIRECTS: usize = 5;
/// The most that git may store for one source, and print for one command.
pub const MAX_FETCHED_BYTES: u64 = 1 << 30;
pub const MAX_GIT_OUTPUT_BYTES: u64 = 128 << 20;
/// The longest rate limit that is waited out, and how often.
pub const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(5);
pub const MAX_RATE_LIMIT_RETRIES: usize = 2;
/// The most remote entries that one scan fetches, and the size after which it fetches no more.
pub const MAX_FOLLOWED_ENTRIES: usize = 1000;
pub const MAX_FOLLOWED_BYTES: u64 = 2 << 30;
/// How deeply JSON, YAML and TOML may nest.
pub const MAX_DATA_DEPTH: usize = 128;
/// The most values in one JSON or YAML text.
pub const MAX_DATA_VALUES: usize = 8_000_000;
/// The largest TOML text and frontmatter block. Their parsers take many times that in memory.
pub const MAX_TOML_BYTES: usize = 4 << 20;
pub const MAX_FRONTMATTER_BYTES: usize = 1 << 20;
/// How many times its own size a YAML text may copy through anchors and aliases.
pub const MAX_ALIAS_GROWTH: usize = 16;
/// How deeply broken frontmatter is recovered.
pub const MAX_RECOVERY_DEPTH: usize = 12;
/// The most path components visited to resolve one link. A link that needs more, as a loop
/// does, counts as leaving its package.
pub const MAX_LINK_STEPS: usize = 256;
/// The bytes of all the targets on the way of one link. Past it, the link counts as leaving.
pub const MAX_LINK_BYTES: usize = 4096;
/// The most values held in memory for one PDF.
pub const MAX_PDF_VALUES: usize = 2_000_000;
/// The most encodings applied to one PDF stream.
pub const MAX_PDF_FILTERS: usize = 8;

/// The longest requirement that is read whole. A longer one may be any version: no gap.
pub const MAX_REQUIREMENT_BYTES: usize = 1024;
/// The largest OSV record that is read. A larger one is counted as unreadable.
pub const MAX_ADVISORY_BYTES: u64 = 32 << 20;
/// The size and time allowed for downloading one OSV database.
pub const MAX_DATABASE_BYTES: u64 = 4 << 30;
pub const MAX_DATABASE_SECONDS: u64 = 3600;

// What is kept to compare a package with others. None of these is a gap: no verdict rests on them.
/// How many hashes stand for a text.
pub const SKETCH_SIZE: usize = 64;
/// The most roles, counting one for each file that is handed over.
pub const MAX_PORTS: usize = 32;
/// The most payloads and destinations, and the most findings or requests searched for them.
pub const MAX_INDICATORS: usize = 16;
pub const MAX_INDICATOR_SOURCES: usize = 256;
/// The most findings kept in brief.
pub const MAX_ALARMS: usize = 4;
/// The most chains listed for one kind of link, and the most hubs.
pub const MAX_CHAINS: usize = 25;
pub const MAX_HUBS: usize = 10;
/// How many holders of one feature or name are looked at, and how many of them are compared in full.
pub const MAX_HOLDERS: usize = 8;
pub const MAX_CANDIDATES: usize = 4;
/// The longest name that is checked for lookalikes. The Agent Skills format allows 64 characters.
pub const MAX_NAME_CHARS: usize = 96;
/// The most other skills of a campaign's publishers that are listed.
pub const MAX_RELATED: usize = 100;

/// The longest publisher or version that is kept from a marketplace's metadata: no gap.
pub const MAX_LISTING_BYTES: usize = 200;
/// The largest feed that is read.
pub const MAX_FEED_BYTES: u64 = 512 << 20;
/// How many lines may stand above the headings of a metadata file.
pub const MAX_TITLE_LINES: usize = 20;
/// The largest result that an audit takes from a worker for one package.
pub const MAX_RESULT_BYTES: u64 = 64 << 20;
/// The default of `audit --timeout`. It is the one limit on time, and is there for hangs alone.
pub const AUDIT_TIMEOUT_SECONDS: u32 = 120;
/// The default of `audit --memory`, for each worker.
pub const AUDIT_MEMORY_MIB: u32 = 2048;
/// If a database holds this many skills and a run finds none of them, the mirror is taken for another.
pub const AUDIT_STRANGE_MIRROR_SKILLS: usize = 3;

/// The defaults of `serve --max-upload`, `--queue`, `--read-timeout` and `--timeout`.
pub const SERVE_UPLOAD_MIB: u32 = 64;
pub const SERVE_QUEUE: u16 = 64;
pub const SERVE_READ_SECONDS: u32 = 30;
pub const SERVE_TIMEOUT_SECONDS: u32 = 60;
/// The server holds at most this many times `--max-upload` of all request bodies together.
pub const SERVE_BUFFERED_UPLOADS: usize = 8;
/// How long an upload waits for a worker, and a decision for the one before it.
pub const SERVE_QUEUE_WAIT: Duration = Duration::from_secs(10);
/// The most open connections, which leaves room under the usual limit of 1,024 descriptors.
pub const MAX_CONNECTIONS: usize = 512;
/// The largest request line with its headers, and the largest body of a decision.
pub const MAX_HEADER_BYTES: usize = 64 << 10;
pub const MAX_DECISION_BYTES: usize = 1 << 20;
/// The longest name of an upload, and the shortest token.
pub const MAX_UPLOAD_NAME_BYTES: usize = 128;
pub const MIN_TOKEN_BYTES: usize = 16;

/// How many paths a package's settings and links may name for a host to load, and how many of them
/// may be patterns.
pub const MAX_NAMED_PATHS: usize = 8192;
pub const MAX_NAMED_PATTERNS: usize = 256;
/// How many folders of a project are searched for what hosts load.
pub const MAX_PROJECT_FOLDERS: usize = 20_000;
/// The bytes of a report for an agent, and the characters of each text and path in it. What is
/// left out is counted: no gap.
pub const MAX_AGENT_BYTES: usize = 24 << 10;
pub const MAX_AGENT_TEXT: usize = 200;
pub const MAX_AGENT_PATH: usize = 200;
/// How many calls the MCP server works on at once. The others wait.
pub const MAX_MCP_WORKERS: usize = 2;

/// Larger code is parsed in windows, which are cut between statements: no gap.
pub const MAX_PARSE_BYTES: usize = 512 << 10;
/// The largest window, which is taken when a smaller one holds no whole statement.
pub const MAX_STATEMENT_BYTES: usize = 4 << 20;
/// How deeply code may nest.
pub const MAX_SYNTAX_DEPTH: usize = 2000;
/// How many layers of code inside strings and encodings are followed.
pub const MAX_CODE_LAYERS: usize = 12;
/// The longest text that constant folding builds. Using a longer one is a gap.
pub const MAX_FOLDED_BYTES: usize = 4 << 20;
/// The most text read as one page. Longer text is read in pages that overlap: no gap.
pub const MAX_PAGE_BYTES: usize = 1 << 20;
pub const PAGE_OVERLAP_BYTES: usize = 4 << 10;
/// How many times its own size a page's tables may have cells. Past that they are paragraphs: no gap.
pub const MAX_CELLS_PER_BYTE: usize = 2;
/// How deeply a value's lists and maps nest, how many items a list has once it is flattened or split
/// from a text, and how many it has when one more is added. Past these, using the value is a gap.
pub const MAX_VALUE_DEPTH: u8 = 64;
pub const MAX_LIST_ITEMS: usize = 65_536;
pub const MAX_ADDED_ITEMS: usize = 1024;
/// How many texts and files one value may be. Past that, running it is a gap.
pub const MAX_SOURCES: usize = 64;
/// How many entries are looked at for one pattern that reaches outside a package.
pub const MAX_GLOB_ENTRIES: usize = 50_000;
/// The steps that each file has to itself: these, and more for each byte of its text up to a most.
pub const FILE_STEPS: usize = 20_000;
pub const STEPS_PER_BYTE: usize = 16;
pub const MAX_FILE_STEPS: usize = 250_000_000;
/// The memory that each file has to itself for each byte of its text, and the most of that for a
/// package. The smallest files are served first.
pub const MEMORY_PER_BYTE: usize = 512;
pub const RESERVED_MEMORY: usize = 192 << 20;
/// What a package's files may use between them beyond their own shares.
pub const SHARED_STEPS: usize = 4_000_000;
pub const SHARED_MEMORY: usize = 832 << 20;
/// Under a limit on the process's memory, one worker thread is started for each of these: no gap.
pub const THREAD_MEMORY: u64 = 2 << 30;
/// How many findings of one rule are listed for one file. The rest are counted: no gap.
pub const MAX_REPEATS: usize = 20;
/// How deeply evaluation may nest, through calls and scripts together.
pub const MAX_EVALUATION_DEPTH: usize = 8000;
/// The stack of each worker thread, which the depth limits are set to fit. Untouched pages cost nothing.
pub const STACK_BYTES: usize = 256 << 20;
/// How many names are compared to find what a plugin's files reach. Past it, they reach everything.
pub const MAX_NAME_COMPARISONS: usize = 5_000_000;
/// The longest text that is searched for those names. A longer one reaches everything.
pub const MAX_NAMING_BYTES: usize = 1 << 20;
/// How many times a package is analysed again after it reached files outside its folder.
pub const MAX_REACH_ROUNDS: usize = 8;
/// Takes the place of `MAX_REPEATS` when findings are compared or suppressed, so that old ones
/// cannot crowd out a new one. Reaching it is a gap.
pub const MAX_COMPARED_REPEATS: usize = 2000;
/// The most bytes hashed for one package's files that are too large to inspect.
pub const MAX_HASHED_BYTES: u64 = 1 << 30;
/// Past both of these, an unchanged package is analysed for a change in another only if its text
/// shows that it may reach that one.
pub const MAX_RECHECKED_PACKAGES: usize = 64;
pub const MAX_RECHECKED_BYTES: usize = 8 << 20;

/// The model stage's defaults, which flags and the user's configuration may change.
/// One request fits in the 30,000 tokens a minute of OpenAI's lowest tier.
pub const LLM_CONTEXT: u64 = 28_000;
/// For an agent program, whose models all take more and which is slow to start.
pub const LLM_PROGRAM_CONTEXT: u64 = 100_000;
pub const LLM_MAX_REQUESTS: u64 = 1000;
pub const LLM_MAX_TOKENS: u64 = 5_000_000;
pub const LLM_CONCURRENCY: u64 = 4;
pub const LLM_TIMEOUT_SECONDS: u64 = 180;
/// The range of those settings. In a smaller context the prompt would leave no room for a package.
pub const MIN_LLM_CONTEXT: u64 = 4096;
pub const MAX_LLM_CONTEXT: u64 = 10_000_000;
pub const MAX_LLM_CONCURRENCY: u64 = 256;
pub const MAX_LLM_TIMEOUT_SECONDS: u64 = 86_400;
/// The longest reply that is asked for, and the largest response that is read.
pub const MAX_LLM_REPLY_TOKENS: u64 = 16_384;
pub const MAX_LLM_RESPONSE_BYTES: u64 = 4 << 20;
/// How often a request is tried again, and the first wait when the server names none.
pub const MAX_LLM_RETRIES: u32 = 3;
pub const LLM_BACKOFF_MILLISECONDS: u64 = 500;
/// A longer `Retry-After`, or more failed requests in a row, stops all requests.
pub const MAX_LLM_WAIT_SECONDS: u64 = 120;
pub const MAX_LLM_FAILURES: u32 = 8;
/// How many findings one request asks about. The rest go into further requests: no gap.
pub const MAX_LLM_FINDINGS: usize = 10;
/// The longest reason of a model's that is kept: no gap.
pub const MAX_LLM_REASON_BYTES: usize = 1500;
/// The shortest quotation that counts, without its spaces.
pub const MIN_QUOTE_BYTES: usize = 8;

/// How many files one name is taken to mean in turn.
pub const MAX_READINGS: usize = 8;
/// How many folders deep a package looks into those nested in it for a file that it names.
pub const MAX_NESTED_SEARCH_DEPTH: usize = 32;
/// How much of a decoded text a finding keeps. All of it is analysed: no gap.
pub const MAX_DECODED_BYTES: usize = 2000;

/// The time for one entry point in the sandbox, unless `--timeout` says otherwise.
pub const OBSERVE_SECONDS: u64 = 10;
/// The entry points of one package that are run, and the length of one.
pub const MAX_ENTRY_POINTS: usize = 64;
pub const MAX_OBSERVED_COMMAND_BYTES: usize = 64 << 10;
/// What all the processes of a run may take together. Threads count as processes.
pub const MAX_OBSERVED_MEMORY_BYTES: u64 = 1 << 30;
pub const MAX_OBSERVED_PROCESSES: u64 = 256;
pub const MAX_OBSERVED_OUTPUT_BYTES: usize = 8 << 20;
/// The sandbox's disk, with the copy of the package on it.
pub const MAX_OBSERVED_DISK_BYTES: u64 = 512 << 20;
pub const MAX_OBSERVED_FILES: u64 = 50_000;
/// One run's trace, and the different events in it.
pub const MAX_OBSERVED_TRACE_BYTES: u64 = 64 << 20;
pub const MAX_OBSERVED_EVENTS: usize = 20_000;
/// What one run may send, and in how many connections and datagrams.
pub const MAX_OBSERVED_TRAFFIC_BYTES: usize = 4 << 20;
pub const MAX_OBSERVED_EXCHANGES: usize = 500;
/// What is read of the files that one run wrote.
pub const MAX_WRITTEN_FILES: usize = 256;
pub const MAX_WRITTEN_BYTES: u64 = 8 << 20;
/// How often a package is run, and the ports that are opened for it on the way.
pub const MAX_OBSERVED_ROUNDS: usize = 3;
pub const MAX_OBSERVED_LISTENERS: usize = 64;
/// The package's own keys that get a decoy.
pub const MAX_DECOY_KEYS: usize = 64;
/// The encodings that are undone in the search for a decoy, and all that one run's may decode to.
pub const MAX_MARKER_LAYERS: usize = 3;
pub const MAX_MARKER_SEARCH_BYTES: usize = 128 << 20;
