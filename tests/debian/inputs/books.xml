<books><book year="1999">Linkers</book><book year="1996">Collectors &amp; heaps</book></books>
