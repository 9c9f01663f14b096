CREATE TABLE customer (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL);
CREATE TABLE item (id INT PRIMARY KEY, customer INT REFERENCES customer (id), price DECIMAL(8, 2), sold DATE);
INSERT INTO customer VALUES (1, 'Ada'), (2, 'Émile'), (3, 'Grace');
INSERT INTO item VALUES (1, 1, 9.99, '2020-02-29'), (2, 1, 20.01, '2021-01-01'), (3, 2, 5.50, '2021-06-30');
INSERT INTO item SELECT a.id * 100 + b.id * 10 + c.id, c.customer, a.price + b.price, c.sold FROM item a, item b, item c;
CREATE INDEX by_price ON item (price);
UPDATE item SET price = price * 2 WHERE customer = 2;
DELETE FROM item WHERE price > 40;
