//! Text from Office files and PDFs.

use super::*;

fn stream(dictionary: &str, data: &[u8]) -> Vec<u8> {
    [
        format!("<<{dictionary}/Length {}>>\nstream\n", data.len()).as_bytes(),
        data,
        b"\nendstream",
    ]
    .concat()
}

fn deflated(dictionary: &str, data: &[u8]) -> Vec<u8> {
    stream(&format!("{dictionary}/Filter/FlateDecode"), &zlib(data))
}

/// The objects are numbered from one.
fn pdf(objects: &[&[u8]], trailer: &str) -> Vec<u8> {
    let mut bytes = b"%PDF-1.5\n".to_vec();
    for (index, object) in objects.iter().enumerate() {
        bytes.extend(
            [
                format!("{} 0 obj\n", index + 1).as_bytes(),
                object,
                b"\nendobj\n",
            ]
            .concat(),
        );
    }
    bytes.extend(format!("trailer\n<<{trailer}>>\n%%EOF\n").bytes());
    bytes
}

fn report() -> Vec<u8> {
    pdf(
        &[
            b"<</Type/Page/Contents 2 0 R/Resources<</Font<</F 9 0 R>>>>>>",
            &deflated("", b"BT 0 9 Td [(Hel)-20(lo)-300(\\167orld)]TJ T* /F 9 Tf <000100020005>Tj ET BI ID (pixels)Tj EI"),
            &stream("", b"beginbfchar <0005> <00e9> endbfchar beginbfrange <0001> <0003> <0061> endbfrange"),
            &stream("/Subtype/Image", b"BT (pixels) Tj ET"),
            b"<</Title(A title)/Custom<feff00680069>>>",
            &deflated("/Type/ObjStm/First 4", b"9 0 <</ToUnicode 3 0 R>>"),
        ],
        "/Info 5 0 R",
    )
}

#[test]
fn office_runs_are_joined_and_other_parts_are_still_read() {
    let body = "<?xml version=\"1.0\"?><w:document><w:p><w:r><w:t>Sa</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr>\
        <w:t>y &amp; d&#111;</w:t></w:r></w:p><w:p><wp:docPr descr=\"alt\"/><w:t>Next</w:t></w:p></w:document>";
    let package = read(
        "a.docx",
        &zip(&[
            ("[Content_Types].xml", b"<Types/>"),
            ("word/document.xml", body.as_bytes()),
            ("word/header1.xml", SCRIPT),
            ("word/vbaProject.bin", &noise(300)),
        ]),
    );
    assert_eq!(
        kinds(&package),
        [
            FileKind::Archive,
            FileKind::Text,
            FileKind::Document,
            SHELL,
            FileKind::Program
        ]
    );
    assert_eq!(package.files[2].text, "Say & do\n\nNext\n\nalt");
}

#[test]
fn a_pdf_gives_its_pages_and_properties_but_no_pixels() {
    let package = read("a.pdf", &report());
    assert_eq!(
        (kinds(&package), package.gaps.len()),
        (vec![FileKind::Document], 0)
    );
    assert_eq!(
        package.files[0].text.trim(),
        "Hello world\nabé\n\nA title\n\nhi"
    );
}

#[test]
fn a_pdf_is_found_behind_a_prefix() {
    assert!(
        read("a.pdf", &[b"junk\n", &report()[..]].concat()).files[0]
            .text
            .contains("Hello world")
    );
}

#[test]
fn a_page_cannot_pose_as_an_image() {
    let bytes = pdf(
        &[
            b"<</Type/Page/Contents[2 0 R]>>",
            &stream("/Subtype/Image/Filter[/A85]", br#"-tm1.Ci:aF<,)~>"#),
        ],
        "",
    );
    assert_eq!(read("a.pdf", &bytes).files[0].text.trim(), "hello");
}

#[test]
fn scripts_attachments_and_stray_lines_are_read() {
    let mut bytes = pdf(
        &[
            b"<</A<</J#53(run\\(\\))>>/F(tool)/EF<</F 2 0 R>>>>",
            &deflated("", SCRIPT),
        ],
        "",
    );
    bytes.extend(b"echo after the end\n");
    let package = read("a.pdf", &bytes);
    assert_eq!(names(&package), ["a.pdf", "a.pdf!script.js", "a.pdf!tool"]);
    assert_eq!(package.files[0].text, "echo after the end\n");
}

#[test]
fn what_cannot_be_decoded_is_a_gap() {
    for bytes in [
        pdf(&[b"<<>>"], "/Encrypt 1 0 R"),
        pdf(&[&stream("/Filter/LZWDecode", b"x")], ""),
        pdf(&["[".repeat(9999).as_bytes()], ""),
    ] {
        assert_eq!(read("a.pdf", &bytes).gaps.len(), 1);
    }
}

#[test]
fn damage_never_panics() {
    survives_damage("a.pdf", &report());
    let skill = "---\nname: é: a\nhooks:\n  - a: &x [é, \"ü\"]\n    b: *x\n  -\té\nmetadata: {a:'\\u00e9'}\n---\né";
    survives_damage("SKILL.md", skill.as_bytes());
}
