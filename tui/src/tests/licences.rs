//! The notices of the highlighter's grammars, which `scripts/package` puts in each archive.

#[test]
fn the_notices_are_those_of_the_grammars_in_the_binary() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/grammar-licences.txt");
    let listing = two_face::acknowledgement::listing();
    let notices: String = (listing.for_syntaxes().iter())
        .filter(|licence| licence.needs_acknowledgement())
        .map(|licence| format!("== {}\n\n{}\n\n", licence.rel_path.display(), licence.text.trim()))
        .collect();
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, &notices).unwrap();
    }
    let kept = std::fs::read_to_string(path).unwrap();
    assert!(kept == notices, "{path} is outdated; run this test with BLESS=1");
}
