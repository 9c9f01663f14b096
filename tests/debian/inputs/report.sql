SELECT name, COUNT(i.id) AS items, SUM(price) AS total FROM customer c LEFT JOIN item i ON c.id = i.customer GROUP BY name ORDER BY name;
