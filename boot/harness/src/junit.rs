//! The report in JUnit's XML. It holds the report's own text, in which what XML forbids is already spelled out.

use crate::{
    report::{Finished, Report},
    text,
};
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};
use std::{
    io::{self, Write},
    time::Duration,
};

pub fn write(mut file: impl Write, report: &Report) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    let (tests, failures) = (report.finished.len().to_string(), report.failures().count().to_string());
    let time = seconds(report.finished.iter().map(|test| test.time).sum());
    let totals = [("name", "hotplate"), ("tests", &tests), ("failures", &failures), ("errors", "0"), ("time", &time)];
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        suite.write_inner_content(|xml| report.finished.iter().try_for_each(|test| case(xml, report, test))).map(drop)
    })?;
    file.write_all(&xml.into_inner())?;
    writeln!(file)
}

fn case(xml: &mut Writer<Vec<u8>>, report: &Report, test: &Finished) -> io::Result<()> {
    let folder = test.path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.map_or(".".into(), |folder| text::one_line(&folder.to_string_lossy()));
    let name = text::one_line(&test.path.file_name().unwrap_or_default().to_string_lossy());
    let attributes = [("name", name), ("classname", folder), ("file", test.name()), ("time", seconds(test.time))];
    let case = xml.create_element("testcase").with_attributes(attributes.iter().map(|(key, value)| (*key, &**value)));
    match &test.verdict {
        Ok(()) => case.write_empty()?,
        Err(failure) => case.write_inner_content(|xml| {
            let element = xml.create_element("failure").with_attribute(("message", &*failure.cause));
            element.write_text_content(BytesText::new(&report.details(test, failure))).map(drop)
        })?,
    };
    Ok(())
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}
