// For Rhino: a cellular automaton, word counts, sorting and JSON.

var seed = 12345;
function random(limit) {
    seed = (seed * 16807) % 2147483647;
    return seed % limit;
}

function step(grid) {
    var size = grid.length;
    return grid.map(function (row, y) {
        return row.map(function (alive, x) {
            var around = -alive;
            for (var dy = -1; dy <= 1; dy++) {
                for (var dx = -1; dx <= 1; dx++) around += grid[(y + dy + size) % size][(x + dx + size) % size];
            }
            return around == 3 || (alive && around == 2) ? 1 : 0;
        });
    });
}

var grid = [];
for (var y = 0; y < 40; y++) {
    grid.push([]);
    for (var x = 0; x < 40; x++) grid[y].push(random(2));
}
for (var generation = 0; generation < 60; generation++) grid = step(grid);
var alive = grid.join().replace(/[0,]/g, "").length;

var counts = {};
for (var i = 0; i < 40000; i++) {
    var word = "w" + random(1 + random(3000)).toString(36);
    counts[word] = (counts[word] || 0) + 1;
}
var ranked = Object.keys(counts).map(function (word) { return { word: word, count: counts[word] }; });
ranked.sort(function (a, b) { return b.count - a.count || (a.word < b.word ? -1 : 1); });

print("result:", alive, ranked.length, JSON.parse(JSON.stringify(ranked))[0].word);
