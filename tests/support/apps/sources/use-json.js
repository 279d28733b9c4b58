import { useEffect, useState } from "react";
import { getJson } from "./json.js";

export function useJson(path) {
  const [data, setData] = useState(null);
  useEffect(() => {
    setData(null);
    getJson(path).then(setData);
  }, [path]);
  return data;
}
