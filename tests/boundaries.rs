//! Where a package ends, what its findings show, and what cannot hide an attack.

mod common;
mod tree;
mod boundaries {
    mod apart;
    mod bounds;
    mod capabilities;
    mod carriers;
    mod documents;
    mod encodings;
    mod evidence;
    mod exemptions;
    mod hosts;
    mod languages;
    mod markup;
    mod packages;
    mod reach;
    mod running;
    mod signing_in;
    mod user_rules;
    mod wording;
}
