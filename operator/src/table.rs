//! Aligned columns for a terminal.

use std::fmt::{self, Display};

#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: impl IntoIterator<Item = impl Display>) -> Self {
        let mut table = Self { rows: Vec::new() };
        table.row(headings);
        table
    }

    /// A cell stays on one line, and cannot send escape codes to the terminal.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Display>) {
        self.rows.push(
            cells
                .into_iter()
                .map(|cell| cell.to_string().trim().replace(char::is_control, " "))
                .collect(),
        );
    }

    fn width(&self, column: usize) -> usize {
        let cells = self.rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    }
}

impl<Row: IntoIterator<Item: Display>> Extend<Row> for Table {
    fn extend<Rows: IntoIterator<Item = Row>>(&mut self, rows: Rows) {
        for row in rows {
            self.row(row);
        }
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let widths: Vec<_> = (0..columns).map(|column| self.width(column)).collect();
        for row in &self.rows {
            let mut line = String::new();
            for (cell, width) in row.iter().zip(&widths) {
                line.push_str(cell);
                line.push_str(&" ".repeat(width + 2 - cell.chars().count()));
            }
            writeln!(out, "{}", line.trim_end())?;
        }

        Ok(())
    }
}
