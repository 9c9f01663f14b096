import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/** `BigInteger` products, powers and digits, and `BigDecimal` interest. */
class BigNumbers extends Benchmark {
    BigNumbers() {
        super(415611260L);
    }

    @Override
    long iterate() {
        BigInteger factorial = BigInteger.ONE, previous = BigInteger.ZERO, fibonacci = BigInteger.ONE;
        for (int i = 2; i <= 1200; i++) {
            factorial = factorial.multiply(BigInteger.valueOf(i));
            fibonacci = previous.add(previous = fibonacci);
        }
        BigInteger power = fibonacci.modPow(previous, fibonacci.shiftLeft(100).setBit(0));
        BigDecimal balance = new BigDecimal("1000.00"), rate = new BigDecimal("1.0025");
        for (int i = 0; i < 2000; i++) balance = balance.multiply(rate).setScale(2, RoundingMode.HALF_EVEN);
        return factorial.multiply(factorial.add(power)).divide(previous).toString().hashCode() + balance.longValue();
    }
}
