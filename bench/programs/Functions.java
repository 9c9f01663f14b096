/** The elementary functions, in a Fourier transform and an option's price. */
class Functions extends Benchmark {
    Functions() {
        super(8026266L);
    }

    static double normal(double x) {
        double t = 1 / (1 + 0.2316419 * Math.abs(x));
        double tail = Math.exp(-x * x / 2) * 0.3989423 * t * (0.3193815 + t * (-0.3565638 + t * 1.781478));
        return x > 0 ? 1 - tail : tail;
    }

    @Override
    long iterate() {
        double sum = 0;
        for (int k = 0; k < 24; k++) {
            double real = 0, imaginary = 0;
            for (int n = 0; n < 256; n++) {
                real += n % 7 * Math.cos(2 * Math.PI * k * n / 256);
                imaginary -= n % 7 * Math.sin(2 * Math.PI * k * n / 256);
            }
            sum += Math.hypot(real, imaginary) + Math.atan2(imaginary + 0.5, real);
        }
        for (int i = 1; i <= 4000; i++) {
            double strike = 50 + i * 0.02, years = 0.1 + i % 30 * 0.1, spread = 0.3 * Math.sqrt(years);
            double d = (Math.log(100 / strike) + 0.095 * years) / spread;
            sum += 100 * normal(d) - strike * Math.pow(1.05, -years) * normal(d - spread);
        }
        return Math.round(sum * 100);
    }
}
