//! Metadata and appended data in images.

use super::*;

fn png(chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let mut bytes = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, data) in [&[(b"IHDR", &[0; 13][..])], chunks, &[(b"IEND", &[][..])]].concat() {
        bytes.extend([&(data.len() as u32).to_be_bytes()[..], kind, data, &[0; 4]].concat());
    }
    bytes
}

/// One description, and then a thumbnail.
const EXIF: &[u8] =
    b"II*\0\x08\0\0\0\x01\0\x0e\x01\x02\0\x06\0\0\0\x1a\0\0\0\0\0\0\0hello\0pixels pixels";

fn jpeg(marker: u8, data: &[u8]) -> Vec<u8> {
    [
        &[0xff, 0xd8, 0xff, marker][..],
        &(data.len() as u16 + 2).to_be_bytes(),
        data,
        b"\xff\xda\0\x02pixels\xff\0\xff\xd9",
    ]
    .concat()
}

fn annotated() -> Vec<Vec<u8>> {
    vec![
        png(&[
            (b"tEXt", b"Comment\0hello"),
            (b"IDAT", b"pixels pixels pixels"),
        ]),
        png(&[(b"zTXt", &[&b"Comment\0\0"[..], &zlib(b"hello")].concat())]),
        png(&[(
            b"iTXt",
            &[&b"Comment\0\x01\0en\0\0"[..], &zlib(b"hello")].concat(),
        )]),
        png(&[(b"prVt", b"hello from a private chunk")]),
        jpeg(0xfe, b"hello"),
        jpeg(0xe1, &[b"Exif\0\0", EXIF].concat()),
        jpeg(0xe1, b"http://ns.adobe.com/xap/1.0/\0<x>hello</x>"),
        b"GIF89a\x01\0\x01\0\0\0\0!\xfe\x03hel\x02lo\0,\0\0\0\0\x01\0\x01\0\0\x02\x06pixels\0;"
            .to_vec(),
        b"RIFF\x20\0\0\0WEBPVP8L\x06\0\0\0pixelsXMP \x05\0\0\0hello\0".to_vec(),
    ]
}

#[test]
fn notes_become_a_member_and_pixels_do_not() {
    for bytes in annotated() {
        let package = read("a", &bytes);
        assert_eq!(
            kinds(&package),
            [FileKind::Media, FileKind::Metadata],
            "{bytes:?}"
        );
        let metadata = &package.files[1];
        assert!(
            metadata.name() == "metadata"
                && metadata.text.contains("hello")
                && !metadata.text.contains("pixels")
        );
    }
}

#[test]
fn a_plain_or_truncated_image_is_only_media() {
    let bytes = png(&[(b"IDAT", &noise(5000))]);
    for bytes in [
        &bytes[..],
        &bytes[..3000],
        &[&bytes[..], &[0; 9], &[]].concat(),
        &bytes.repeat(9),
    ] {
        assert_eq!(kinds(&read("a.png", bytes)), [FileKind::Media]);
    }
}

#[test]
fn appended_data_is_identified() {
    for image in annotated() {
        for (tail, kind) in [
            (SCRIPT.to_vec(), SHELL),
            (elf(), FileKind::Program),
            (zip(&[("run", SCRIPT)]), SHELL),
        ] {
            assert_eq!(
                kinds(&read("a.png", &[&image[..], &tail].concat())).last(),
                Some(&kind)
            );
        }
    }
}

#[test]
fn damage_hides_no_script_and_never_panics() {
    let broken = [&png(&[(b"IDAT", &noise(5000))])[..3000], SCRIPT].concat();
    assert!(read("a.png", &broken).files[1].text.contains("echo hello"));
    annotated()
        .iter()
        .for_each(|bytes| survives_damage("a", bytes));
}
