<project default="all">
  <target name="all">
    <copy file="books.xml" tofile="out/books.xml"><filterchain><replacestring from="book" to="title"/></filterchain></copy>
    <checksum file="out/books.xml" algorithm="SHA-256"/>
  </target>
</project>
