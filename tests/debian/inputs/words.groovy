def counts = new File('Words.java').text.findAll(/\w+/).countBy { it }
println counts.sort { a, b -> b.value <=> a.value ?: a.key <=> b.key }.take(5)
println((1..30).inject(1G) { product, n -> product * n })
