//! Bar charts as SVG.

use maud::{Markup, html};

use super::measure::VmKind;

const PANEL_WIDTH: f64 = 480.0;
const LABEL_WIDTH: f64 = 200.0;
const BAR_WIDTH: f64 = 200.0;
const ROW_HEIGHT: usize = 22;
const TITLE_HEIGHT: usize = 44;
const MAX_LABEL_LENGTH: usize = 30;

pub struct Bar {
    pub label: String,
    pub kind: VmKind,
    pub value: f64,
    pub interval: Option<(f64, f64)>,
    /// The formatted value.
    pub text: String,
}

/// Bars on one scale, which starts at zero.
pub struct Panel {
    pub title: String,
    pub bars: Vec<Bar>,
}

/// Renders the non-empty panels in two columns.
pub fn render_svg(panels: &[Panel]) -> Markup {
    let panels: Vec<&Panel> = panels.iter().filter(|panel| !panel.bars.is_empty()).collect();
    let (mut layout, mut height) = (Vec::new(), 0);
    for pair in panels.chunks(2) {
        layout.extend(pair.iter().zip([0.0, PANEL_WIDTH]).map(|(panel, left)| (panel, left, height)));
        height += TITLE_HEIGHT + ROW_HEIGHT * pair.iter().map(|panel| panel.bars.len()).max().unwrap_or(0) + 8;
    }
    let width = PANEL_WIDTH * panels.len().min(2) as f64;
    html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } font-family="system-ui, sans-serif" font-size="12" fill="#1f2328" {
            title { (panels.iter().map(|panel| panel.title.as_str()).collect::<Vec<_>>().join("; ")) }
            rect width="100%" height="100%" fill="#fff" {}
            @for (panel, left, top) in layout {
                g transform={ "translate(" (left) " " (top) ")" } { (panel.render_bars()) }
            }
        }
    }
}

impl Panel {
    fn render_bars(&self) -> Markup {
        // JIT bars are excluded from the scale, which they would dominate, and are clipped with a break mark.
        let scaled = self.bars.iter().filter(|bar| bar.kind != VmKind::Jit);
        let max_value =
            scaled.map(|bar| bar.interval.map_or(bar.value, |(_, high)| high)).fold(f64::MIN_POSITIVE, f64::max);
        let to_pixels = |value: f64| (BAR_WIDTH * (value / max_value).min(1.12)).round();
        html! {
            text x="12" y="28" font-size="14" font-weight="600" { (self.title) }
            @for (row, bar) in self.bars.iter().enumerate() {
                @let end = to_pixels(bar.interval.map_or(bar.value, |(_, high)| high));
                g transform={ "translate(" (LABEL_WIDTH) " " (TITLE_HEIGHT + row * ROW_HEIGHT) ")" } {
                    title { (bar.label) ": " (bar.text) }
                    text x="-8" y="12" text-anchor="end" { (truncate_label(&bar.label)) }
                    rect width=(to_pixels(bar.value)) height="16" fill=(get_color(bar.kind)) {}
                    @if bar.value > 1.12 * max_value {
                        path d={ "M" (BAR_WIDTH + 6.0) " 17l6-18m4 0l-6 18" } stroke="#fff" stroke-width="2" {}
                    }
                    @if let Some((low, _)) = bar.interval {
                        path d={ "M" (to_pixels(low)) " 4v8m0-4H" (end) "m0-4v8" } stroke="#1f2328" fill="none" {}
                    }
                    text x=(end + 6.0) y="12" { (bar.text) }
                }
            }
        }
    }
}

fn get_color(kind: VmKind) -> &'static str {
    match kind {
        VmKind::Register => "#3b82c4",
        VmKind::Stack => "#e69f00",
        VmKind::Peer => "#8c959f",
        VmKind::Jit => "#d0d7de",
    }
}

/// Truncates the start of `label`, because command lines differ at the end.
fn truncate_label(label: &str) -> String {
    match label.char_indices().rev().nth(MAX_LABEL_LENGTH) {
        Some((offset, character)) => format!("…{}", &label[offset + character.len_utf8()..]),
        None => label.into(),
    }
}
