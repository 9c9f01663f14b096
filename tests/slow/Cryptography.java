import java.security.*;
import java.security.spec.ECGenParameterSpec;
import java.util.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** Each SecureRandom draws on the host's entropy, and the providers that use it work. */
public class Cryptography {
    public static void main(String[] args) throws Exception {
        Set<String> seen = new HashSet<>();
        for (SecureRandom random : List.of(new SecureRandom(), SecureRandom.getInstanceStrong(), SecureRandom.getInstance("DRBG"),
                SecureRandom.getInstance("DRBG"), SecureRandom.getInstance("SHA1PRNG"), SecureRandom.getInstance("SHA1PRNG"))) {
            byte[] bytes = new byte[1024];
            random.nextBytes(bytes);
            boolean isBalanced = Math.abs(BitSet.valueOf(bytes).cardinality() - 4096) < 400;
            System.out.println(random.getAlgorithm() + " " + isBalanced + " " + seen.add(Arrays.toString(bytes)) + " " + seen.add(Arrays.toString(random.generateSeed(16))));
        }
        System.out.println(UUID.randomUUID().version() + " " + HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(new byte[3])));
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[32], "AES"), new GCMParameterSpec(128, new byte[12]));
        System.out.println(HexFormat.of().formatHex(cipher.doFinal(new byte[5])));
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec("secp256r1"));
        KeyPair keys = generator.generateKeyPair();
        Signature signature = Signature.getInstance("SHA256withECDSA");
        signature.initSign(keys.getPrivate());
        byte[] signed = signature.sign();
        signature.initVerify(keys.getPublic());
        System.out.println("verified " + signature.verify(signed));
    }
}
