//! An audit's takedowns as a feed, which `--feed` and other tools read.

use std::collections::BTreeSet;
use std::io::{self, Write};

use crate::audit::Takedown;
use crate::report::escape::visible;
use crate::support::date::timestamp;
use crate::support::text::unfold;

pub fn write(out: &mut dyn Write, takedowns: &[Takedown]) -> io::Result<()> {
    writeln!(
        out,
        "# The destinations and files of skills that were taken down."
    )?;
    let mut listed = BTreeSet::new();
    for takedown in takedowns {
        let own = &takedown.particulars;
        // A feed blocks, and a whole host that no finding was about may be an honest service.
        let is_firm = |place: &&String| own.harm.is_some() || place.contains('/');
        let entries = own.destinations.iter().filter(is_firm).chain(&own.files);
        let entries: Vec<_> = entries.filter(|entry| listed.insert(*entry)).collect();
        if !entries.is_empty() {
            // The reason is the moderator's own note, and a feed is passed on.
            let (path, made) = (unfold(&takedown.path), timestamp(takedown.made));
            writeln!(out, "\n# {made} {}", visible(&path))?;
        }
        entries
            .iter()
            .try_for_each(|entry| writeln!(out, "{entry}"))?;
    }
    Ok(())
}
