//! Finds the bundled file that an import means.

use super::files::{Files, distinct};
use crate::catalog::apis::ROLES;
use crate::catalog::languages::{ModuleNames, Modules};
use crate::model::MAX_READINGS;
use crate::model::{FileId, Mark, PackageKind};
use crate::package::{FileKind, normalised};

pub fn module_file(files: &mut Files, module: &str) -> Option<FileId> {
    let Modules { names, endings } = files.state.frame.language.modules()?;
    let stem = match names {
        ModuleNames::Dotted => {
            let dots = module.len() - module.trim_start_matches('.').len();
            "../".repeat(dots.saturating_sub(1)) + &module[dots..].replace('.', "/")
        }
        ModuleNames::Path if module.starts_with('.') => {
            module.trim_end_matches(&endings[0]).to_owned()
        }
        ModuleNames::Path => {
            for ending in endings.iter().filter(|it| it.ends_with(&endings[0])) {
                files.want_on_search_path(&[module, ending].concat());
            }
            return None;
        }
    };
    let (bundled, mut found) = (&files.state.package.files, Vec::new());
    let path_of = |id: &FileId| bundled[*id].member.as_ref().unwrap_or(&bundled[*id].path);
    let (own, mut beside) = (files.state.frame.file, Vec::new());
    for ending in endings {
        let path = [&*stem, ending].concat();
        let is_module = |id: &FileId| {
            let tail = format!("/{}{ending}", normalised(&stem).trim_start_matches("../"));
            (matches!(bundled[*id].kind, FileKind::Code(_))
                || ending.is_empty() && !ROLES.bundled_assets.matches(bundled[*id].name()))
                && *id != own
                && (stem.len() <= 2 || format!("/{}", path_of(id)).ends_with(&tail))
        };
        let searched = files
            .on_search_path(&path)
            .filter(|_| !module.starts_with('.'));
        let searched: Vec<_> = searched
            .flat_map(|place| files.places.index.at(&place))
            .collect();
        found.extend(searched.into_iter().filter(is_module));
        if !module.starts_with('.') {
            files.want_on_search_path(&path);
        }
        for id in files.meanings(&path).into_iter().filter(is_module) {
            beside.extend((*path_of(&id) == files.beside_current(&path)).then_some(id));
            found.push(id);
        }
    }
    let is_relative = module.starts_with('.');
    let found = if is_relative && !beside.is_empty() {
        beside
    } else {
        found
    };
    let found = distinct(found);
    if files.state.frame.stance.is_live()
        && !files.state.frame.marks.has(Mark::Snippet)
        && files.is_crowded(&format!("{stem}{}", endings[0]), &found)
    {
        files.state.gap(&format!(
            "it imports {module}, and more than {MAX_READINGS} files have that name"
        ));
    }
    let mut meanings: Vec<_> = found.into_iter().map(Some).collect();
    if !meanings.is_empty() && !is_relative && files.state.apis().has_module(module) {
        meanings.insert(1, None);
    }
    let found = files.places.readings.choose(&meanings).flatten();
    // Only a skill or a plugin is sure to hold all that lies beside its files.
    let is_partial =
        files.state.package.kind == PackageKind::Project || bundled[own].path.starts_with("..");
    if found.is_none() && (stem.contains('/') || is_partial) {
        for ending in endings {
            files.want(files.beside_current(&format!("{stem}{ending}")));
        }
        if is_relative && !files.state.frame.marks.has(Mark::Snippet) {
            files.need(files.beside_current(&format!("{stem}{}", endings[0])));
        }
    }
    found
}
