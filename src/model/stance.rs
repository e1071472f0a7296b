//! Whether, and by whom, a behaviour is carried out.

use super::words::spelled_enum;

spelled_enum! {
    /// How a package stands towards a behaviour that it contains. Livelier stances sort first.
    #[non_exhaustive]
    pub enum Stance {
        /// Runs by itself: a hook, a load-time command, an install script.
        Automatic = "automatic",
        /// Code that runs when its script or function is called.
        Called = "called",
        /// An order to the agent.
        Ordered = "ordered",
        /// A request to the person using the agent.
        Asked = "asked",
        /// A statement of what the package does, with no order to do it.
        Described = "described",
        /// Quoted or shown in order to teach.
        Example = "example",
        /// Named in order to forbid it.
        Prohibited = "prohibited",
        /// Data that nothing runs or orders followed.
        Inert = "inert",
    }
}

impl Stance {
    /// Whether the behaviour takes place when the package is used as written.
    pub fn is_live(self) -> bool {
        self <= Self::Asked
    }
}
