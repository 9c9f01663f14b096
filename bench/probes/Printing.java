/** Prints short lines to standard output. */
final class Printing extends Probe {
    @Override
    double measure(int lines) throws Exception {
        return timeWarm(lines, () -> {
            for (int i = 0; i < lines; i++) {
                System.out.println(i);
            }
        });
    }
}
