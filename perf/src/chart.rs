//! Bar charts as SVG. The background is transparent, and the colours suit both a light and a dark page.

use std::fmt;

const WIDTH: usize = 640;
const LINE: usize = 26;
const LABEL_WIDTH: usize = 150;
const LONGEST_BAR: f64 = 410.0;
const TEXT: &str = "#767d86";
const OWN_BAR: &str = "#2f81f7";
const OTHER_BAR: &str = "#9198a1";

/// Bars on one scale, under a title.
pub struct Panel {
    pub title: String,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub label: &'static str,
    pub milliseconds: f64,
    pub is_highlighted: bool,
}

/// The panels, one below the other.
pub fn svg(panels: &[Panel]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let height: usize = panels.iter().map(Panel::height).sum();
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}" "#)?;
        writeln!(f, r#"role="img" font-family="system-ui, sans-serif" font-size="14" fill="{TEXT}">"#)?;
        let mut top = 0;
        for panel in panels {
            panel.draw(f, top)?;
            top += panel.height();
        }
        writeln!(f, "</svg>")
    })
}

impl Panel {
    fn height(&self) -> usize {
        (self.bars.len() + 1) * LINE + LINE / 2
    }

    fn draw(&self, f: &mut fmt::Formatter, top: usize) -> fmt::Result {
        let baseline = |line: usize| top + line * LINE + 18;
        writeln!(f, r#"<text y="{}" font-weight="600">{}</text>"#, baseline(0), escape(&self.title))?;
        let longest = self.bars.iter().map(|bar| bar.milliseconds).fold(f64::MIN_POSITIVE, f64::max);
        for (line, &Bar { label, milliseconds, is_highlighted }) in (1..).zip(&self.bars) {
            let (y, length) = (baseline(line), (milliseconds / longest * LONGEST_BAR).round() as usize);
            let fill = if is_highlighted { OWN_BAR } else { OTHER_BAR };
            writeln!(f, r#"<text x="{}" y="{y}" text-anchor="end">{}</text>"#, LABEL_WIDTH - 8, escape(label))?;
            writeln!(f, r#"<rect x="{LABEL_WIDTH}" y="{}" width="{length}" height="18" fill="{fill}"/>"#, y - 14)?;
            writeln!(f, r#"<text x="{}" y="{y}">{milliseconds:.0} ms</text>"#, LABEL_WIDTH + length + 8)?;
        }
        Ok(())
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

#[test]
fn bars_are_in_proportion_and_text_stays_text() {
    let bars = [50.0, 100.0].map(|milliseconds| Bar { label: "a<b", milliseconds, is_highlighted: false });
    let chart = svg(&[Panel { title: "c&d".to_owned(), bars: bars.into() }]).to_string();
    for part in [r#"width="205""#, r#"width="410""#, ">a&lt;b<", ">c&amp;d<", ">50 ms<"] {
        assert!(chart.contains(part), "{part} is not in {chart}");
    }
}
