//! Medians with distribution-free confidence intervals.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Debug, Serialize)]
pub struct Estimate {
    pub median: f64,
    pub low: f64,
    pub high: f64,
    /// The probability that the interval contains the true median: at least 0.95 with six or more samples.
    pub confidence: f64,
}

impl Estimate {
    /// The interval excludes as many samples at each end as 95% confidence allows.
    pub fn from_samples(samples: impl IntoIterator<Item = f64>) -> Option<Estimate> {
        let mut sorted: Vec<f64> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let (count, last_index) = (sorted.len(), sorted.len().checked_sub(1)?);
        // The number of samples below the true median is binomial.
        let mut probability = 0.5f64.powi(count as i32);
        let (mut trimmed_count, mut cumulative_probability) = (0, probability);
        loop {
            probability *= (count - trimmed_count) as f64 / (trimmed_count + 1) as f64;
            if 2.0 * (cumulative_probability + probability) > 0.05 {
                break;
            }
            (trimmed_count, cumulative_probability) = (trimmed_count + 1, cumulative_probability + probability);
        }
        let median = sorted[last_index / 2].midpoint(sorted[count / 2]);
        Some(Estimate {
            median,
            low: sorted[trimmed_count],
            high: sorted[last_index - trimmed_count],
            confidence: 1.0 - 2.0 * cumulative_probability,
        })
    }

    /// Formats as `1.52 (1.49-1.56)`, or as the median alone if there is only one sample.
    pub fn format_with_interval(self, format_value: impl Fn(f64) -> String, unit: &str) -> String {
        let interval =
            (self.confidence > 0.0).then(|| format!(" ({}-{})", format_value(self.low), format_value(self.high)));
        format!("{}{unit}{}", format_value(self.median), interval.unwrap_or_default())
    }
}

pub fn compute_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

pub fn compute_geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    compute_mean(values.into_iter().map(f64::ln)).map(f64::exp)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confidence_intervals_match_sign_test() {
        for (count, low, high, confidence) in
            [(1, 1, 1, 0.0), (5, 1, 5, 0.9375), (9, 2, 8, 0.9609), (20, 6, 15, 0.9586)]
        {
            let actual = Estimate::from_samples((1..=count).rev().map(f64::from)).unwrap();
            assert_eq!((actual.median, actual.low, actual.high), (f64::from(count + 1) / 2.0, low.into(), high.into()));
            assert!((actual.confidence - confidence).abs() < 1e-4, "{actual:?}");
        }
        assert_eq!(Estimate::from_samples([]), None);
    }
}
