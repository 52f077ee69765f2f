//! Reads a CSV file of incidents as people and spreadsheets save it.

use std::borrow::Cow;
use std::io::Read;
use std::time::Duration;

use csv::{ByteRecord, ReaderBuilder};

use super::Observation;
use super::cells::{self, DateOrder};
use super::columns::{Columns, Moment};

const MAX_BYTES: u64 = 256 << 20;

/// The header is looked for among this many rows; titles and notes may stand above it.
const MAX_ROWS_ABOVE_HEADER: usize = 50;

const AMBIGUOUS_DATES: &str = "the dates could be day/month or month/day, and the length depends on it; write them as 2026-01-31";
const TOTAL_WORDS: &[&str] = &["total", "totals", "sum", "average", "mean"];

/// Where the incidents stand in a file.
#[derive(Debug)]
struct Layout {
    delimiter: u8,
    /// The rows before the first incident.
    skipped: usize,
    /// The cells of the header that have a name.
    width: usize,
    /// All its cells.
    header_cells: usize,
    columns: Columns,
}

/// The cells of a row that is not empty, trimmed and in lower case.
struct Row {
    line: u64,
    cells: Vec<String>,
}

/// The incidents of a table, or the first line at fault and why.
type Reading = Result<Vec<Observation>, (u64, String)>;

pub(super) fn read(file: impl Read) -> Result<Vec<Observation>, String> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(format!("larger than {} MiB", MAX_BYTES >> 20));
    }
    if bytes.contains(&0) {
        return Err("not UTF-8 text; save it as CSV in UTF-8".to_owned());
    }

    // A title may look like a header, and a wrong delimiter may find one too. The true header is
    // the one with the most cells and, of those, the lowest.
    let headers = b"|\t,;"
        .iter()
        .flat_map(|&delimiter| headers(&bytes, delimiter));
    let header = headers.max_by_key(|layout| (layout.width, layout.skipped));
    let incidents = match header.or_else(|| bare_list(&bytes)) {
        Some(layout) => layout.read(&bytes)?,
        None => Vec::new(),
    };
    if incidents.is_empty() {
        return Err(
            "found no incidents; expected rows under a header with a `duration` column, \
                    or with `start` and `end` columns"
                .to_owned(),
        );
    }
    Ok(incidents)
}

fn rows(bytes: &[u8], delimiter: u8) -> impl Iterator<Item = Row> {
    let mut builder = ReaderBuilder::new();
    let reader = builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes);
    let row = |record: ByteRecord| Row {
        // The reader's position is that of any blank lines above the record.
        line: record.position().map_or(1, |position| {
            let blanks = bytes[position.byte() as usize..]
                .iter()
                .take_while(|byte| b"\r\n".contains(byte));
            position.line() + blanks.filter(|&&byte| byte == b'\n').count() as u64
        }),
        cells: record
            .iter()
            .map(|cell| String::from_utf8_lossy(cell).trim().to_lowercase())
            .collect(),
    };
    // Flexible records of bytes, read from memory, have no errors.
    reader
        .into_byte_records()
        .flatten()
        .map(row)
        .filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
}

/// The rows that could be the header, down to the first incident.
fn headers(bytes: &[u8], delimiter: u8) -> Vec<Layout> {
    let mut headers: Vec<Layout> = Vec::new();
    for (index, row) in rows(bytes, delimiter)
        .take(MAX_ROWS_ABOVE_HEADER)
        .enumerate()
    {
        let width = row.cells.iter().filter(|cell| !cell.is_empty()).count();
        let has_values = row
            .cells
            .iter()
            .any(|cell| cell.starts_with(char::is_numeric));
        if has_values && headers.iter().any(|header| header.width > 1 || width == 1) {
            break;
        }
        if let Some(columns) = Columns::named_by(&row.cells).filter(|_| !has_values) {
            headers.push(Layout {
                delimiter,
                skipped: index + 1,
                width,
                header_cells: row.cells.len(),
                columns,
            });
        }
    }
    headers
}

/// One duration a line, under no header that is known.
fn bare_list(bytes: &[u8]) -> Option<Layout> {
    let starts_with_value =
        |row: Row| row.cells[0].starts_with(|first: char| first.is_numeric() || first == '>');
    let skipped = rows(bytes, b';')
        .take(MAX_ROWS_ABOVE_HEADER)
        .position(starts_with_value)?;
    let first = rows(bytes, b';').nth(skipped)?;
    let is_one_cell = first.cells.len() == 1 && !first.cells[0].contains([',', '\t']);
    is_one_cell.then_some(Layout {
        delimiter: b';',
        skipped,
        width: 1,
        header_cells: 1,
        columns: Columns::Length(0, None),
    })
}

impl Layout {
    fn read(&self, bytes: &[u8]) -> Result<Vec<Observation>, String> {
        let incidents = match self.columns {
            Columns::Length(column, unit) => self.read_lengths(bytes, column, unit),
            Columns::StartAndEnd(start, end) => self.read_spans(bytes, start, end),
            Columns::Rivals(_, ref names) => {
                let [first, second] = names.each_ref().map(|name| name.escape_debug());
                return Err(format!(
                    "`{first}` or `{second}` could be the outage's length; \
                     name one column for it, as in `duration (minutes)`"
                ));
            }
        };
        incidents.map_err(|(line, fault)| format!("line {line}: {fault}"))
    }

    fn read_lengths(&self, bytes: &[u8], column: usize, unit: Option<Duration>) -> Reading {
        let cells = || self.incidents(bytes).map(|row| row.cell(column).to_owned());
        // `1,234` and `1.234` are read as the column's other numbers are. Semicolons stand between
        // cells where the comma is the decimal mark, so there a point is no safe assumption.
        let has_semicolons = self.delimiter == b';' && self.header_cells > 1;
        let decimal_mark = cells()
            .find_map(|cell| cells::decimal_mark_in(&cell))
            .or_else(|| {
                (!has_semicolons && !cells().any(|cell| cell.contains(','))).then_some('.')
            });
        self.read_each(bytes, |row| {
            cells::length(row.cell(column), unit, decimal_mark)
        })
    }

    fn read_spans(&self, bytes: &[u8], start: Moment, end: Moment) -> Reading {
        let any = |holds: &dyn Fn(&Row) -> bool| self.incidents(bytes).any(|row| holds(&row));
        let has_ongoing = any(&|row| cells::is_ongoing(row.cell(end.time)));
        let read = |order| {
            // The table was saved no earlier than the latest time in it.
            let times = self.incidents(bytes).take_while(|_| has_ongoing);
            let latest = times
                .flat_map(|row| [start, end].map(|moment| cells::time(&row.moment(moment), order)))
                .filter_map(|time| Some(time?.0))
                .max();
            self.read_each(bytes, |row| {
                cells::span(&row.moment(start), &row.moment(end), order, latest)
            })
        };
        if !any(&|row| cells::has_date_order(&row.moment(start))) {
            return read(DateOrder::DayFirst);
        }
        match (read(DateOrder::DayFirst), read(DateOrder::MonthFirst)) {
            (Ok(day_first), Ok(month_first)) => {
                let mut readings = self
                    .incidents(bytes)
                    .zip(day_first.iter().zip(&month_first));
                match readings.find(|(_, (left, right))| left != right) {
                    Some((row, _)) => Err((row.line, AMBIGUOUS_DATES.to_owned())),
                    None => Ok(day_first),
                }
            }
            (Ok(incidents), Err(_)) | (Err(_), Ok(incidents)) => Ok(incidents),
            // The order that got further is the file's.
            (Err(day_first), Err(month_first)) => Err(day_first.max(month_first)),
        }
    }

    fn incidents(&self, bytes: &[u8]) -> impl Iterator<Item = Row> {
        let rows = rows(bytes, self.delimiter).skip(self.skipped);
        rows.filter(|row| !self.is_remark(row))
    }

    fn read_each(
        &self,
        bytes: &[u8],
        read: impl Fn(&Row) -> Result<Observation, String>,
    ) -> Reading {
        let incident = |row: Row| {
            let incident = self.check_width(&row).and_then(|()| read(&row));
            incident.map_err(|fault| (row.line, fault))
        };
        self.incidents(bytes).map(incident).collect()
    }

    /// A comment, a row of totals, or a note under the table.
    fn is_remark(&self, row: &Row) -> bool {
        let mut filled = row.cells.iter().filter(|cell| !cell.is_empty());
        let first = filled.next().map_or("", String::as_str);
        let has_value = row
            .cell(self.columns.first())
            .starts_with(|start: char| start.is_numeric() || start == '>');
        let is_note = self.width > 1 && filled.next().is_none();
        let is_text = !has_value && (is_note || first.starts_with("# "));
        is_text || TOTAL_WORDS.contains(&first.trim_end_matches(':'))
    }

    fn check_width(&self, row: &Row) -> Result<(), String> {
        let filled = row
            .cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1);
        if filled > self.header_cells {
            return Err(format!(
                "more cells than the header has; put quotes around one that holds `{}`",
                char::from(self.delimiter).escape_default()
            ));
        }
        Ok(())
    }
}

impl Row {
    fn moment(&self, moment: Moment) -> Cow<'_, str> {
        let time = self.cell(moment.time);
        match moment.date {
            Some(date) if matches!(time.find(':'), Some(1..=2)) => {
                format!("{} {time}", self.cell(date)).into()
            }
            _ => time.into(),
        }
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}
