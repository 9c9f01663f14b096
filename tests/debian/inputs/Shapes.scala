sealed trait Shape
case class Square(side: Int) extends Shape
object Shapes extends App { println(List(Square(2), Square(3)).map { case Square(side) => side * side }.sum) }
