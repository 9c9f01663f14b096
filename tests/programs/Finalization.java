// options: -Xmx24m

import java.lang.ref.*;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** The order in which an object meets its weak references, its finalizer, its phantom references and its cleaner. */
public class Finalization {
    static final Semaphore finalized = new Semaphore(0);
    static final Semaphore cleaned = new Semaphore(0);
    static volatile Finalization revived;

    final int[] contents = {7};

    @Override
    @SuppressWarnings("deprecation")
    protected void finalize() {
        revived = this;
        finalized.release();
        throw new IllegalStateException("ignored");
    }

    static void collectUntil(Semaphore event) throws InterruptedException {
        do {
            System.gc();
        } while (!event.tryAcquire(20, TimeUnit.MILLISECONDS));
    }

    public static void main(String[] args) throws InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Finalization object = new Finalization();
        int hash = System.identityHashCode(object);
        Reference<Object> weak = new WeakReference<>(object);
        Reference<Object> phantom = new PhantomReference<>(object, queue);
        Cleaner.create().register(object, new Runnable() {
            @Override
            public void run() {
                cleaned.release();
            }
        });
        object = null;
        collectUntil(finalized);
        System.out.println("revived " + revived.contents[0] + ", same hash " + (System.identityHashCode(revived) == hash));
        System.gc();
        System.out.println("weak " + weak.get() + ", phantom " + queue.poll() + ", cleaned " + cleaned.availablePermits());
        revived = null;
        collectUntil(cleaned);
        System.out.println("phantom " + (queue.remove() == phantom) + ", finalized again " + finalized.availablePermits());

        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            cache.add(new SoftReference<>(new byte[1 << 20]));
        }
        System.out.println("soft: oldest " + cache.get(0).get() + ", newest kept " + (cache.get(39).get() != null));
    }
}
