// options: -Djava.util.prefs.userRoot=. -Djava.awt.headless=true

import java.awt.image.BufferedImage;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.sql.*;
import java.util.logging.*;
import java.util.prefs.Preferences;
import javax.imageio.ImageIO;
import javax.management.*;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.*;
import javax.xml.xpath.XPathFactory;
import org.xml.sax.InputSource;

/** The JDK's modules beyond java.base: SQL, XML, logging, preferences, the MBean server and headless AWT. */
public class PlatformModules {
    static void sql() {
        System.out.println(Timestamp.valueOf("2020-02-29 12:00:00.5").toLocalDateTime() + " " + JDBCType.valueOf(Types.BLOB));
        try {
            DriverManager.getConnection("jdbc:none:");
        } catch (SQLException e) {
            System.out.println(e.getSQLState() + " " + e.getMessage());
        }
    }

    static void xml() throws Exception {
        var document = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new InputSource(new StringReader("<a><b n='1'/><b n='4'>&lt;</b></a>")));
        System.out.println(XPathFactory.newInstance().newXPath().evaluate("sum(//@n)", document));
        String sheet = "<r xsl:version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'><xsl:for-each select='//b'><i><xsl:value-of select='@n * 2'/></i></xsl:for-each></r>";
        TransformerFactory.newInstance().newTransformer(new StreamSource(new StringReader(sheet))).transform(new DOMSource(document), new StreamResult(System.out));
        System.out.println();
    }

    static void logging() throws Exception {
        Logger.getLogger("").setLevel(Level.WARNING);
        Logger logger = Logger.getLogger("test");
        logger.setUseParentHandlers(false);
        FileHandler handler = new FileHandler("test.log");
        handler.setFormatter(new SimpleFormatter());
        logger.addHandler(handler);
        logger.log(Level.WARNING, "{0} is low", "fuel");
        logger.fine("not logged");
        handler.close();
        System.out.print(Files.readString(Path.of("test.log")).replaceFirst(".* Platform", "Platform"));
        Preferences node = Preferences.userRoot().node("test");
        node.putInt("size", 3);
        node.flush();
        System.out.println(Files.readString(Path.of(".java/.userPrefs/test/prefs.xml")).contains("size"));
    }

    /** Every attribute has a value, or says that it is unsupported. */
    static void beans() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        int read = 0;
        for (ObjectName name : server.queryNames(null, null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                    read++;
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) {
                        throw e;
                    }
                }
            }
        }
        var diagnostics = ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class);
        System.out.println((read > 100) + " " + diagnostics.getVMOption("MaxJavaStackTraceDepth").getValue());
    }

    static void headless() throws IOException {
        try {
            new java.awt.Frame();
        } catch (java.awt.HeadlessException e) {
            System.out.println(e.getClass());
        }
        BufferedImage image = new BufferedImage(2, 2, BufferedImage.TYPE_INT_RGB);
        image.setRGB(1, 1, java.awt.Color.ORANGE.getRGB());
        ImageIO.write(image, "png", new File("dot.png"));
        System.out.println(new java.awt.Color(ImageIO.read(new File("dot.png")).getRGB(1, 1)));
    }

    public static void main(String[] args) throws Exception {
        sql();
        xml();
        logging();
        beans();
        headless();
        System.out.println(new com.sun.security.auth.module.UnixSystem().getUsername().equals(System.getProperty("user.name")));
    }
}
