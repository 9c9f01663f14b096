(println (take 5 (sort-by (juxt (comp - val) key) (frequencies (re-seq #"\w+" (slurp "Words.java"))))))
(println (reduce + (pmap #(* % %) (range 1000))) (reduce *' (range 1 30)))
(shutdown-agents)
