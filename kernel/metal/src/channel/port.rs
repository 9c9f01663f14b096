//! One port of a virtio serial device, as a stream of bytes each way.

use super::discover::{self, DirectMap};
use crate::{cpu::apic, interrupt::Vector};
use core::slice;
use hotplate_platform::layout::PAGE;
use hotplate_protocol::channel::{HEADER_SIZE, MAX_FRAGMENT, PORT};
use virtio_drivers::{
    BufferDirection, Hal,
    queue::VirtQueue,
    transport::{SomeTransport, Transport},
};

const NEWS_QUEUE: u16 = 2;
const CONTROL_QUEUE: u16 = 3;
const RECEIVE_QUEUE: u16 = 2 * PORT + 2;
const SEND_QUEUE: u16 = RECEIVE_QUEUE + 1;
/// QEMU delivers at most a page at a time, each in a buffer of its own.
const RECEIVE_BUFFERS: usize = 64;

const DEVICE_READY: u16 = 0;
const DEVICE_ADD: u16 = 1;
const PORT_READY: u16 = 3;
const PORT_OPEN: u16 = 6;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug)]
    struct Features: u64 {
        const MULTIPORT = 1 << 1;
        const VERSION_1 = 1 << 32;
    }
}

pub struct Port {
    transport: SomeTransport<'static>,
    /// These two live on because the device knows their addresses.
    news: VirtQueue<DirectMap, 2>,
    control: VirtQueue<DirectMap, 2>,
    send: VirtQueue<DirectMap, 2>,
    send_buffer: &'static mut [u8],
    receive: VirtQueue<DirectMap, RECEIVE_BUFFERS>,
    /// A buffer's index is its token in the queue.
    receive_buffers: &'static mut [[u8; PAGE]],
    buffers_returned: usize,
}

fn shared_buffer(size: usize) -> &'static mut [u8] {
    let (_, start) = DirectMap::dma_alloc(size.div_ceil(PAGE), BufferDirection::Both, false);
    // SAFETY: the frames are new, and are never freed.
    unsafe { slice::from_raw_parts_mut(start.as_ptr(), size) }
}

/// A 32-bit port number, the event, and "yes".
fn control_message(event: u16) -> [[u8; 2]; 4] {
    [PORT, 0, event, 1].map(u16::to_le_bytes)
}

fn quiet_queue<const SIZE: usize>(transport: &mut SomeTransport, index: u16) -> VirtQueue<DirectMap, SIZE> {
    let mut queue = VirtQueue::new(transport, index, false, false, false).expect("the virtio device lacks a queue");
    queue.set_dev_notify(false);
    queue
}

impl Port {
    /// The port starts with its interrupt off.
    pub fn open() -> Self {
        let (mut transport, line) = discover::find();
        transport.begin_init(Features::all());
        let mut port = Self {
            news: quiet_queue(&mut transport, NEWS_QUEUE),
            control: quiet_queue(&mut transport, CONTROL_QUEUE),
            send: quiet_queue(&mut transport, SEND_QUEUE),
            send_buffer: shared_buffer(HEADER_SIZE + MAX_FRAGMENT),
            receive: quiet_queue(&mut transport, RECEIVE_QUEUE),
            receive_buffers: shared_buffer(RECEIVE_BUFFERS * PAGE).as_chunks_mut().0,
            buffers_returned: 0,
            transport,
        };
        port.transport.finish_init();
        (0..RECEIVE_BUFFERS as u16).for_each(|token| port.offer_buffer(token));
        port.transport.notify(RECEIVE_QUEUE);
        port.await_port();
        [PORT_READY, PORT_OPEN].into_iter().for_each(|event| port.announce(event));
        apic::route(line, Vector::CHANNEL);
        port.acknowledge_interrupt();
        port
    }

    /// A port may be used only once the device has announced it. The machine has no other, and ignores later news.
    fn await_port(&mut self) {
        let news = shared_buffer(PAGE);
        // SAFETY: the buffer is not touched until the device gives it back.
        let token = unsafe { self.news.add(&[], &mut [news]) }.expect("the queue is empty");
        self.transport.notify(NEWS_QUEUE);
        self.announce(DEVICE_READY);
        while !self.news.can_pop() {}
        // SAFETY: this is the buffer that was offered.
        unsafe { self.news.pop_used(token, &[], &mut [news]) }.expect("the control queue is broken");
        assert!(news.starts_with(control_message(DEVICE_ADD).as_flattened()), "the virtio device has another port");
    }

    fn announce(&mut self, event: u16) {
        let message = gather(self.send_buffer, &[control_message(event).as_flattened()]);
        self.control
            .add_notify_wait_pop(&[message], &mut [], &mut self.transport)
            .expect("the control queue is broken");
    }

    /// Sends at most a header and a fragment. The launcher always reads on, so the wait for room is short.
    pub fn send(&mut self, parts: &[&[u8]]) {
        let bytes = gather(self.send_buffer, parts);
        self.send.add_notify_wait_pop(&[bytes], &mut [], &mut self.transport).expect("the send queue is broken");
    }

    /// Passes on the next bytes that have arrived. Returns whether there were any.
    pub fn receive(&mut self, consume: impl FnOnce(&[u8])) -> bool {
        let Some(token) = self.receive.peek_used() else { return false };
        let buffer = &mut self.receive_buffers[usize::from(token)];
        // SAFETY: this is the buffer that was offered under the token.
        let length = unsafe { self.receive.pop_used(token, &[], &mut [buffer]) }.expect("the receive queue is broken");
        consume(&buffer[..length as usize]);
        self.offer_buffer(token);
        // The device needs telling only if it has run out, and by then more than half of the buffers are due back.
        self.buffers_returned += 1;
        if self.buffers_returned.is_multiple_of(RECEIVE_BUFFERS / 2) {
            self.transport.notify(RECEIVE_QUEUE);
        }
        true
    }

    fn offer_buffer(&mut self, token: u16) {
        // SAFETY: the buffer is not touched until the device gives it back.
        let given = unsafe { self.receive.add(&[], &mut [&mut self.receive_buffers[usize::from(token)]]) };
        assert_eq!(given, Ok(token), "the receive queue has renumbered its buffers");
    }

    /// Bytes that arrive before the interrupt is on raise none, so look for them afterwards.
    pub fn set_interrupt(&mut self, on: bool) {
        self.receive.set_dev_notify(on);
        core::sync::atomic::fence(core::sync::atomic::Ordering::SeqCst);
    }

    /// Lowers the line, so that the next bytes make a new edge.
    pub fn acknowledge_interrupt(&mut self) {
        self.transport.ack_interrupt();
    }
}

pub fn gather<'a>(buffer: &'a mut [u8], parts: &[&[u8]]) -> &'a [u8] {
    let mut length = 0;
    for part in parts {
        buffer[length..][..part.len()].copy_from_slice(part);
        length += part.len();
    }
    &buffer[..length]
}
