import { useParams } from "react-router";
import { useJson } from "./use-json.js";

export default function Product() {
  const product = useJson(`/api/products/${useParams().id}`);
  if (!product) return <p>Loading…</p>;
  return (
    <article>
      <h1>{product.name}</h1>
      <img src={`/images/${product.id}.png`} alt="" />
      <p className="price">{product.price}</p>
      <p className="about">{product.about}</p>
    </article>
  );
}
