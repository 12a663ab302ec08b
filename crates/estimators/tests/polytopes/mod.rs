//! What the tests of polytopes share.

use montecount_blocks::Serial;
use montecount_estimators::convex::{Body, PolytopeError};
use montecount_problems::Text;
use montecount_problems::polytope::Polytope;

/// Rows `b a...` with `;` between them, and what follows `end`.
pub fn ine(rows: &str, options: &str) -> Polytope {
    let (count, columns) =
        (rows.split(';').count(), rows.split(';').next().unwrap().split_whitespace().count());
    let text = format!("begin\n{count} {columns} real\n{}\nend\n{options}", rows.replace(';', "\n"));
    Polytope::read(Text::new("body.ine", text.as_bytes()).unwrap()).unwrap()
}

pub fn body(polytope: &Polytope) -> Result<Body, PolytopeError> {
    Body::new(&mut Serial::new(0), polytope, false)
}
