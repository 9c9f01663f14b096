-- For H2: bulk inserts, an index, joins, grouping, updates and a recursive query.
CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(40), region INT);
CREATE TABLE orders (id INT PRIMARY KEY, customer INT REFERENCES customers, amount DECIMAL(10, 2), placed DATE);
INSERT INTO customers SELECT x, 'customer ' || x, MOD(x * 7, 13) FROM SYSTEM_RANGE(1, 2000);
INSERT INTO orders
    SELECT x, 1 + MOD(x * 31, 2000), MOD(x * 17, 10000) / 100.0, DATEADD(DAY, MOD(x, 365), DATE '2020-01-01')
    FROM SYSTEM_RANGE(1, 20000);
CREATE INDEX by_date ON orders (placed);
SELECT region, COUNT(*), SUM(amount) FROM orders JOIN customers c ON c.id = customer GROUP BY region ORDER BY region;
UPDATE orders SET amount = amount * 2 WHERE MOD(id, 5) = 0;
DELETE FROM orders WHERE placed < DATE '2020-02-01';
SELECT name, MAX(amount) FROM orders JOIN customers c ON c.id = customer GROUP BY name ORDER BY 2 DESC, 1 LIMIT 3;
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 500) SELECT COUNT(*) FROM numbers;
SELECT 'result:', COUNT(*), SUM(amount) FROM orders;
