/** Makes garbage beside that many thousand live objects, which should cost nothing. The unit is a kilobyte. */
final class YoungCollections extends Probe {
    private static final int KILOBYTES = 100_000;

    private Object latest;

    @Override
    double measure(int thousands) throws Exception {
        FullCollection.Node live = FullCollection.Node.of(1000 * thousands);
        System.gc();
        double time = timeWarm(KILOBYTES, () -> {
            for (int i = 0; i < 8 * KILOBYTES; i++) {
                latest = new int[28];
            }
        });
        check(latest != null && FullCollection.Node.size(live) == 1000 * thousands);
        return time;
    }
}
