use super::*;

fn bytes(corpus: &Corpus) -> usize {
    corpus.files().iter().map(|file| file.text.len()).sum()
}

#[test]
fn the_seed_decides_the_program() {
    for &profile in Profile::all() {
        let files = |seed| Recipe::new(profile, seed, 20_000).generate().files;
        assert_eq!(files(1), files(1), "{profile}");
        assert_ne!(files(1), files(2), "{profile}");
    }
}

/// Recorded measurements refer to this text. It changes only with the grammar, never with a platform or a library.
#[test]
fn the_random_stream_is_stable() {
    let corpus = Recipe::new(Profile::Mixed, 1, 50_000).generate();
    let hash = corpus.entry().text.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    assert_eq!((corpus.functions(), hash), (46, 322_138_219));
}

#[test]
fn programs_have_the_size_asked_for() {
    for &profile in Profile::all() {
        let size = bytes(&Recipe::new(profile, 3, 300_000).generate());
        assert!((300_000..330_000).contains(&size), "{profile}: {size}");
        assert_eq!(Recipe::new(profile, 3, 0).generate().functions(), 1, "{profile}");
    }
}

#[test]
fn every_depth_gives_bounded_functions() {
    for &profile in Profile::all() {
        for depth in [0, 1, u32::MAX] {
            let corpus = Recipe { profile, seed: 4, size: Size::Functions(10), depth: Some(depth) }.generate();
            assert!(bytes(&corpus) < 5_000_000, "{profile} at depth {depth}");
        }
    }
}

#[test]
fn twins_have_the_same_statements() {
    fn assignments(text: &str) -> Vec<&str> {
        let lines = text.lines().map(|line| line.trim().trim_end_matches(';'));
        lines
            .filter(|line| line.starts_with("result = ") && !line.contains("len") && !line.contains(['#', '"', '_']))
            .collect()
    }
    for &profile in Profile::all() {
        let corpus = Recipe::new(profile, 5, 60_000).generate();
        for twin in [Twin::Lua, Twin::C].map(|twin| corpus.twin(twin)) {
            assert_eq!(twin.is_some(), profile.has_twins());
            let Some(twin) = twin else { continue };
            assert!(!assignments(&twin.text).is_empty(), "{profile}");
            assert_eq!(assignments(&twin.text), assignments(&corpus.entry().text), "{profile}");
        }
    }
}
