<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="/">
    <ol><xsl:for-each select="//book"><xsl:sort select="@year"/><li><xsl:value-of select="."/></li></xsl:for-each></ol>
  </xsl:template>
</xsl:stylesheet>
