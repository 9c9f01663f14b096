//! The rates of the CPU's two timers, measured against ACPI's; and the date, from the battery's clock.

use crate::{clock, cpu::apic};
use core::time::Duration;
use time::Date;
use x86_64::instructions::{interrupts::without_interrupts, port::Port};

const ACPI_TICKS_PER_SECOND: u64 = 3_579_545;
/// Some timers have more bits, and all have these.
const ACPI_MASK: u32 = (1 << 24) - 1;
const SPAN: u32 = ACPI_TICKS_PER_SECOND as u32 / 20;

/// Sets the rate of the APIC's timer, and returns that of the time-stamp counter.
pub fn calibrate(port: u16) -> u64 {
    // SAFETY: the firmware has named the port, and reading it has no effect.
    let acpi = || unsafe { Port::<u32>::new(port).read() };
    // The tightest of a few tries, since a virtual CPU may be descheduled in any one.
    let sample = || {
        let tries = (0..8).map(|_| (clock::ticks(), acpi(), apic::timer_count(), clock::ticks()));
        tries.min_by_key(|(before, .., after)| after - before).expect("there are several tries")
    };
    without_interrupts(|| {
        apic::set_timer(u64::MAX);
        let start = sample();
        while acpi().wrapping_sub(start.1) & ACPI_MASK < SPAN {}
        let end = sample();
        let per_second =
            |ticks: u64| ticks * ACPI_TICKS_PER_SECOND / u64::from(end.1.wrapping_sub(start.1) & ACPI_MASK);
        apic::set_timer_rate(per_second((start.2 - end.2).into()));
        // The scheduler may have been counting on the timer.
        apic::set_timer(0);
        per_second(end.0 - start.0)
    })
}

/// Since 1970, if the clock is set to UTC in this century. A clock that has lost its battery gives zero.
pub fn read_date() -> Duration {
    const FIELDS: [u8; 6] = [0, 2, 4, 7, 8, 9];
    const STATUS: u8 = 10;
    const IS_UPDATING: u8 = 1 << 7;
    const FORMAT: u8 = 11;
    const IS_BINARY: u8 = 1 << 2;
    // SAFETY: these are the clock's ports on every PC, and nothing else uses them.
    let read = |register: u8| unsafe {
        Port::new(0x70).write(register);
        Port::<u8>::new(0x71).read()
    };
    let fields = loop {
        let fields = FIELDS.map(read);
        if read(STATUS) & IS_UPDATING == 0 && FIELDS.map(read) == fields {
            break fields;
        }
    };
    let decode = |byte: u8| if read(FORMAT) & IS_BINARY != 0 { byte } else { byte / 16 * 10 + byte % 16 };
    let [second, minute, hour, day, month, year] = fields.map(decode);
    let date = month.try_into().and_then(|month| Date::from_calendar_date(2000 + i32::from(year), month, day));
    let time = date.and_then(|date| date.with_hms(hour, minute, second));
    Duration::from_secs(time.map_or(0, |time| time.assume_utc().unix_timestamp() as u64))
}
