//! What the present counts can honestly be compared with.

use anyhow::{Result, bail, ensure};

use super::conditions::Differences;

#[derive(Debug, PartialEq, Eq)]
pub enum Reference {
    /// The counts in the baseline.
    Recorded,
    /// The baseline's code, measured here on the present inputs.
    Rebuilt,
    /// Neither the code nor the inputs have changed, and the recorded counts are from elsewhere.
    Nothing,
}

impl Reference {
    /// For a baseline that was accepted for these inputs. Measuring afresh would hide a change in them.
    pub fn for_baseline(differences: &Differences, is_same_code: impl FnOnce() -> Result<bool>) -> Result<Self> {
        if differences.setting.is_empty() {
            return Ok(Self::Recorded);
        }
        if differences.inputs {
            bail!(
                "the baseline is not comparable: its inputs have changed, and it also differs in {}\n\
                 Run the gate where the baseline was made, or run the same command with `--accept`.",
                differences.setting.join(", ")
            );
        }
        Ok(if is_same_code()? { Self::Nothing } else { Self::Rebuilt })
    }

    /// For a corpus without a baseline of its own, for which no counts are recorded.
    pub fn for_new_corpus(is_same_code: bool) -> Result<Self> {
        ensure!(
            !is_same_code,
            "there is nothing to compare with: the code is the accepted code, and no counts are recorded for this \
             corpus\nRecord them with `--baseline FILE --accept`."
        );
        Ok(Self::Rebuilt)
    }
}
