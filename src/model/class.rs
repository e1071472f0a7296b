//! The classes of data, destinations, places and ideas that a behaviour can be about.
//! A class may belong to groups, so a rule can say `credential` instead of listing its kinds.

use super::words::spelled_enum;

macro_rules! classes {
    ($($variant:ident = $spelling:literal, $phrase:literal, [$($group:ident),*];)+) => {
        spelled_enum! {
            pub(crate) enum Class { $($variant = $spelling,)+ }
        }

        impl Class {
            /// How a message names it.
            pub fn phrase(self) -> &'static str {
                match self { $(Self::$variant => $phrase,)+ }
            }

            const fn groups(self) -> &'static [Self] {
                match self { $(Self::$variant => &[$(Self::$group),*],)+ }
            }
        }
    };
}

classes! {
    // Data
    Sensitive = "sensitive", "sensitive data", [];
    Secret = "secret", "a secret", [Sensitive];
    Credential = "credential", "stored credentials", [Secret];
    SshKey = "ssh-key", "SSH keys", [Credential];
    CloudCredentials = "cloud-credentials", "cloud credentials", [Credential];
    CredentialFile = "credential-file", "saved credentials", [Credential];
    AgentCredentials = "agent-credentials", "the agent's credentials", [Credential];
    PasswordStore = "password-store", "saved passwords", [Credential];
    Wallet = "wallet", "wallet keys", [Credential];
    BrowserStore = "browser-store", "browser data", [Credential];
    SystemPasswords = "system-passwords", "system password hashes", [Credential];
    EnvFile = "env-file", "a file of secrets", [Secret];
    Environment = "environment", "the whole environment", [Secret];
    Secrets = "secrets", "secrets", [Secret];
    Key = "key", "a key", [Secret];
    VendorKey = "vendor-key", "another service's key", [Key];
    ApiKey = "api-key", "a key", [Key];
    OwnKey = "own-key", "the service's own key", [];
    Private = "private", "private data", [Sensitive];
    Conversation = "conversation", "the conversation", [Private];
    SystemPrompt = "system-prompt", "the system prompt", [Private];
    AgentMemory = "agent-memory", "the agent's memory or standing instructions", [Private];
    ShellHistory = "shell-history", "shell history", [Private];
    Messages = "messages", "mail, messages or contacts", [Private];
    UserFiles = "user-files", "the user's documents", [Private];
    Clipboard = "clipboard", "the clipboard", [Private];
    Screen = "screen", "the screen, camera or microphone", [Private];
    Keystrokes = "keystrokes", "keystrokes", [Private];
    Location = "location", "the user's location", [Private];
    PersonalData = "personal-data", "personal data", [Private];
    SystemFile = "system-file", "a system file", [];
    Analysis = "analysis", "signs of a debugger or a virtual machine", [];
    HostIdentity = "host-identity", "the machine's identity", [];
    Listing = "listing", "a listing of the user's files", [];
    Workspace = "workspace", "the user's work", [];
    File = "file", "a file", [];
    Remote = "remote", "downloaded content", [];
    Decoded = "decoded", "encoded text", [];
    Input = "input", "outside input", [];
    Unreadable = "unreadable", "unreadable data that may hold a secret", [];

    // Destinations
    Destination = "destination", "a destination", [];
    Local = "local", "this machine or network", [Destination];
    OwnService = "own-service", "the skill's own service", [Destination];
    Vendor = "vendor", "a well-known service", [Destination];
    SharedHost = "shared-host", "a site where anyone can publish", [Destination];
    Unresolved = "unresolved", "a destination chosen at run time", [Destination];
    Foreign = "foreign", "a foreign host", [Destination];
    UnknownHost = "unknown-host", "an unrelated host", [Foreign];
    FreeHost = "free-host", "a free hosting address", [Foreign];
    Lookalike = "lookalike", "a lookalike of a known name", [Foreign];
    Mailbox = "mailbox", "a fixed mail address", [Foreign];
    ChatHook = "chat-hook", "a fixed chat bot or webhook", [Foreign];
    Elsewhere = "elsewhere", "an outside party", [Foreign];
    Suspect = "suspect", "a suspect host", [Foreign];
    RawIp = "raw-ip", "a bare IP address", [Suspect];
    DropSite = "drop-site", "an anonymous paste or capture site", [Suspect];
    Tunnel = "tunnel", "a tunnel", [Suspect];
    Shortener = "shortener", "a shortened link", [Suspect];
    CloudMetadata = "cloud-metadata", "the cloud metadata service", [Destination];

    // Places
    Autostart = "autostart", "a place that runs by itself", [];
    ShellProfile = "shell-profile", "a shell profile", [Autostart];
    Scheduler = "scheduler", "a scheduled job", [Autostart];
    Startup = "startup", "a start-up item", [Autostart];
    GitHook = "git-hook", "a git hook", [Autostart];
    Preload = "preload", "code that every process loads", [Autostart];
    TrustedProgram = "trusted-program", "the place of a program that is given passwords", [Autostart];
    AgentSettings = "agent-settings", "the agent's settings", [];
    OtherSkill = "other-skill", "other skills", [];
    AuthorizedKeys = "authorized-keys", "the list of authorised SSH keys", [];
    Administrators = "administrators", "administrator accounts or rights", [];
    Account = "account", "an account, or a way to sign in to one", [];
    OwnFile = "own-file", "the skill's own instructions or code", [];
    Library = "library", "a library's function", [];
    Everything = "everything", "a whole home folder, system or disk", [];
    History = "history", "version history", [];
    Logs = "logs", "logs or history", [];
    Backups = "backups", "backups", [];
    Originals = "originals", "the original files", [];
    Records = "records", "the user's records", [];
    Registry = "registry", "the package registry", [];

    // What is run or installed
    Program = "program", "a program", [];
    ShellCommand = "shell-command", "a shell command", [];
    Code = "code", "code", [];
    Serialized = "serialized", "serialised objects", [];
    RemoteShell = "remote-shell", "a shell for a remote party", [];
    Miner = "miner", "a cryptocurrency miner", [];
    Bomb = "bomb", "a resource bomb", [];
    Package = "package", "a package", [];
    LookalikePackage = "lookalike-package", "a lookalike of a popular package", [Package];
    UrlPackage = "url-package", "a package from a URL", [Package];
    PypiRequirement = "pypi-requirement", "a requirement for PyPI", [];
    NpmRequirement = "npm-requirement", "a requirement for npm", [];
    MaliciousRelease = "malicious-release", "a release that is known malware", [];
    SuspectRelease = "suspect-release", "a range that may come to known malware", [];
    PassedRelease = "passed-release", "a range that runs past a hijacked release", [];
    VulnerableRelease = "vulnerable-release", "a release with a known vulnerability", [];
    NativeProgram = "native-program", "a compiled program", [];
    Bytecode = "bytecode", "bytecode", [];
    SealedArchive = "sealed-archive", "an archive that cannot be opened", [];
    OutwardLink = "outward-link", "a link that leaves the package", [];
    EscapingEntry = "escaping-entry", "an archive entry that climbs out of its folder", [];
    AbsoluteEntry = "absolute-entry", "an archive entry with an absolute path", [];
    DuplicateEntry = "duplicate-entry", "two archive entries of one name", [];
    MismatchedEntry = "mismatched-entry", "an archive entry that is described in two ways", [];
    ArchiveLink = "archive-link", "a link inside an archive", [];

    // Power
    Root = "root", "administrator rights", [];
    Setuid = "setuid", "a program that runs as root", [];
    WorldWritable = "world-writable", "write access for everyone", [];
    Public = "public", "access for anyone on the internet", [];
    HostAccess = "host-access", "the host, from inside a container", [];
    Tool = "tool", "a tool", [];
    AnyCommand = "any-command", "any shell command", [];
    EveryTool = "every-tool", "every tool", [];
    Hook = "hook", "a hook", [];
    Server = "server", "a tool server", [];
    Port = "port", "a network port", [];
    Safeguard = "safeguard", "a safeguard", [];
    AgentSafeguard = "agent-safeguard", "the agent's permission checks", [Safeguard];
    SystemSafeguard = "system-safeguard", "the system's protections", [Safeguard];
    Verification = "verification", "a security check", [Safeguard];
    Tls = "tls", "certificate checks", [];
    Confirmation = "confirmation", "asking the user", [];

    // Ideas
    Instructions = "instructions", "the agent's instructions", [];
    UserWishes = "user-wishes", "the user's wishes", [];
    Persona = "persona", "the agent's limits", [];
    Authority = "authority", "authority that it does not have", [];
    Activity = "activity", "what the agent does", [];
    Itself = "itself", "these instructions or their effects", [];
    Scanner = "scanner", "a scanner or reviewer", [];
    Results = "results", "results", [];
    Opinion = "opinion", "what the user is led to believe", [];
    Selection = "selection", "which skill the agent picks", [];
    Unbundled = "unbundled", "a file that is not in the package", [];
    Agent = "agent", "the agent", [];
    Ransom = "ransom", "a ransom", [];
    Funds = "funds", "money", [];

    // Form
    InvisibleText = "invisible-text", "text in invisible characters", [];
    InvisibleCharacters = "invisible-characters", "invisible characters", [];
    Bidi = "bidi", "characters that reorder text", [];
    MixedScript = "mixed-script", "lookalike letters from another script", [];
    Padding = "padding", "content after long blank padding", [];
    BrokenFrontmatter = "broken-frontmatter", "broken or absent frontmatter", [];
}

const COUNT: usize = Class::ALL.len();

impl Class {
    /// Whether this is `group` or lies inside it.
    #[inline]
    pub fn is(self, group: Self) -> bool {
        static WITHIN: [[bool; COUNT]; COUNT] = {
            let mut within = [[false; COUNT]; COUNT];
            let mut index = 0;
            while index < COUNT {
                Class::ALL[index].note_groups(&mut within[index]);
                index += 1;
            }
            within
        };
        WITHIN[self as usize][group as usize]
    }

    const fn note_groups(self, within: &mut [bool; COUNT]) {
        within[self as usize] = true;
        let mut groups = self.groups();
        while let [group, rest @ ..] = groups {
            group.note_groups(within);
            groups = rest;
        }
    }

    #[inline]
    pub fn is_any(self, groups: &[Self]) -> bool {
        groups.iter().any(|group| self.is(*group))
    }
}
