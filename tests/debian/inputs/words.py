import collections, re
counts = collections.Counter(re.findall(r"\w+", open("Words.java").read()))
print sorted(counts.items(), key=lambda (word, count): (-count, word))[:5], 2 ** 100, sum(x * x for x in xrange(10000))
