import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** Uncontended locks and atomics, and exceptions that unwind through them. */
class Transfers extends Benchmark {
    Transfers() {
        super(979900200L);
    }

    static final class Account {
        long balance = 100;

        synchronized void add(long amount) {
            if (balance + amount < 0) {
                throw new IllegalStateException("overdrawn");
            }
            balance += amount;
        }
    }

    final ReentrantLock ledger = new ReentrantLock();

    void transfer(Account from, Account to, long amount) {
        ledger.lock();
        try {
            from.add(-amount);
            to.add(amount);
        } finally {
            ledger.unlock();
        }
    }

    @Override
    long iterate() {
        Account[] accounts = new Account[16];
        for (int i = 0; i < accounts.length; i++) {
            accounts[i] = new Account();
        }
        AtomicLong moved = new AtomicLong();
        long refused = 0;
        for (int i = 0; i < 10_000; i++) {
            long amount = i % 50 == 0 ? 10_000 : i % 3;
            try {
                transfer(accounts[i % 16], accounts[(i * 5 + 3) % 16], amount);
                moved.addAndGet(amount);
            } catch (IllegalStateException e) {
                refused++;
            }
        }
        return moved.get() * 100_000 + refused;
    }
}
